//! From flags to the runs that they ask for, and a name for them.

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};
use linmodels::{Exact, Schedule, Sgd};

use crate::flags::{Flags, Solver, Training};
use crate::lab::Lab;
use crate::output::text::{short, slug};
use crate::run::{Ridge, Run};

const MAX_RUNS: usize = 10_000;
const MAX_POINTS: usize = 10_000_000;
const MAX_NAME: usize = 60;

pub(crate) struct Plan {
    /// Each inner list is one setting, with a run per seed.
    pub groups: Vec<Vec<Run>>,
    pub is_handout: bool,
}

impl Plan {
    pub fn new(lab: &Lab, flags: &Flags) -> Result<Self> {
        let is_handout = flags.training == Training::default();
        let mut runs = if is_handout { lab.handout.clone() } else { grid(lab, &flags.training)? };
        runs.iter_mut().for_each(|run| run.deskew |= flags.deskew);
        let repeats = |at: usize| runs[..at].iter().any(|run| run.does_the_same_as(&runs[at]));
        let runs: Vec<_> = (0..runs.len()).filter(|&at| !repeats(at)).map(|at| &runs[at]).collect();

        let seeds = flags.seeds.unwrap_or(1);
        let total = |of: fn(Option<Sgd>, usize) -> usize| {
            runs.iter().map(|run| of(run.sgd, seeds)).fold(0, usize::saturating_add)
        };
        check_run_count(total(|sgd, seeds| sgd.map_or(1, |_| seeds)))?;
        let points =
            total(|sgd, seeds| sgd.map_or(0, |sgd| sgd.schedule.steps().saturating_mul(seeds)));
        ensure!(
            points <= MAX_POINTS,
            "the curves would have {points} points, and the limit is 10 million"
        );
        let last_seed = u32::try_from(seeds - 1).ok().and_then(|more| flags.seed.checked_add(more));
        let last_seed = last_seed.context("--seeds would pass the last seed, 4294967295")?;
        runs.iter().filter_map(|run| run.sgd).try_for_each(|sgd| sgd.validate())?;

        let seeded = |run: &Run, seed: u32| {
            let mut run = Run { sgd: run.sgd.map(|sgd| Sgd { seed, ..sgd }), ..run.clone() };
            let source =
                lab.handout.iter().find(|source| seed == 0 && source.does_the_same_as(&run));
            run.claims = source.map_or(vec![], |source| source.claims.clone());
            if seeds > 1 && run.sgd.is_some() {
                run.name += &format!("-seed{seed}");
            }
            run
        };
        let group = |run: &Run| {
            let last_seed = if run.sgd.is_some() { last_seed } else { flags.seed };
            (flags.seed..=last_seed).map(|seed| seeded(run, seed)).collect()
        };
        Ok(Self { groups: runs.into_iter().map(group).collect(), is_handout })
    }
}

fn check_run_count(runs: usize) -> Result<()> {
    ensure!(
        runs <= MAX_RUNS,
        "that makes {runs} runs, and the limit is 10,000; ask for fewer settings or seeds"
    );
    Ok(())
}

/// Every combination of the listed settings.
fn grid(lab: &Lab, asked: &Training) -> Result<Vec<Run>> {
    fn or<T: Clone>(list: &[T], default: T) -> Vec<T> {
        if list.is_empty() { vec![default] } else { list.to_vec() }
    }
    let (first, defaults, exact) =
        (&lab.handout[0], lab.defaults, asked.solver == Some(Solver::Exact));
    let ridges = asked
        .l2
        .iter()
        .map(|&l2| Ridge::L2(l2))
        .chain(asked.sklearn_c.iter().map(|&c| Ridge::SklearnC(c)));
    let needs_penalty = exact && lab.loss().exact() == Some(Exact::CrossEntropy);
    let ridges =
        or(&ridges.collect_vec(), if needs_penalty { Ridge::SklearnC(1.0) } else { first.ridge });
    let (sizes, rates, l1s) = (
        or(&asked.batch_size, defaults.batch_size),
        or(&asked.lr, defaults.lr),
        or(&asked.l1, 0.0),
    );
    let schedules = match defaults.schedule {
        Schedule::Epochs { count, annealing, shuffle } => {
            let (count, shuffle) = (asked.epochs.unwrap_or(count), shuffle && !asked.no_shuffle);
            let schedule = |annealing| (annealing, Schedule::Epochs { count, annealing, shuffle });
            or(&asked.annealing, annealing).into_iter().map(schedule).collect()
        }
        Schedule::Iterations { count, eval_every } => {
            let (count, eval_every) =
                (asked.iterations.unwrap_or(count), asked.eval_every.unwrap_or(eval_every));
            vec![(1.0, Schedule::Iterations { count, eval_every })]
        }
    };
    let lengths = [ridges.len(), l1s.len(), schedules.len(), sizes.len(), rates.len()];
    check_run_count(lengths.into_iter().fold(1, usize::saturating_mul))?;

    let run = |(&ridge, &l1, &(annealing, schedule), &batch_size, &lr)| {
        let ridge_part = match ridge {
            Ridge::L2(l2) => ("l2_", l2),
            Ridge::SklearnC(c) => ("c", c),
        };
        let parts = [
            ridge_part,
            ("l1_", l1),
            ("anneal", annealing),
            ("batch", batch_size as f64),
            ("lr", lr),
        ];
        let varied = parts.into_iter().zip(lengths).filter(|&(_, values)| values > 1);
        let varied = varied.map(|((key, value), _)| format!("-{key}{}", short(value))).join("");
        let name = format!("{}-{}{varied}", lab.loss().name(), if exact { "exact" } else { "sgd" });
        let sgd = (!exact).then_some(Sgd { lr, batch_size, schedule, ..defaults });
        Run { name: slug(&name), sgd, ridge, l1, ..first.clone() }
    };
    Ok(iproduct!(&ridges, &l1s, &schedules, &sizes, &rates).map(run).collect())
}

/// A readable folder name that differs whenever the settings or the data do.
pub(crate) fn folder_name(flags: &Flags, data_tag: Option<&str>) -> String {
    let asked = &flags.training;
    let floats = |list: &[f64]| list.iter().map(|&value| short(value)).join("_");
    let lists = [
        ("batch", asked.batch_size.iter().join("_")),
        ("lr", floats(&asked.lr)),
        ("anneal", floats(&asked.annealing)),
        ("epochs", asked.epochs.iter().join("")),
        ("iterations", asked.iterations.iter().join("")),
        ("every", asked.eval_every.iter().join("")),
        ("l2_", floats(&asked.l2)),
        ("c", floats(&asked.sklearn_c)),
        ("l1_", floats(&asked.l1)),
        ("seed", Some(flags.seed).filter(|&seed| seed != 0).iter().join("")),
        ("seeds", flags.seeds.iter().join("")),
        ("classes", flags.classes.iter().join("_")),
        ("train", flags.train_size.iter().join("")),
    ];
    let kind = match asked.solver {
        _ if !flags.check.is_empty() => "check",
        Some(Solver::Exact) => "exact",
        _ if *asked == Training::default() => "handout",
        _ => "sgd",
    };
    let lists =
        lists.iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| format!("{key}{list}"));
    let switches =
        [asked.no_shuffle.then_some("unshuffled"), flags.deskew.then_some("deskew"), data_tag];
    let name = [kind.to_owned()]
        .into_iter()
        .chain(lists)
        .chain(switches.into_iter().flatten().map(String::from))
        .join("-");
    if name.len() <= MAX_NAME {
        return name;
    }
    format!("{}-{:08x}", &name[..MAX_NAME - 9], crc32fast::hash(name.as_bytes()))
}
