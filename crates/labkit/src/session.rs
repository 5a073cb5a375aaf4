//! A lab's command from start to end: plan, load, train, write, print.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use itertools::Itertools;
use linmodels::MAX_EXACT_PIXELS;
use rayon::prelude::*;

use crate::data::{Data, Packed};
use crate::execute::{Outcome, execute, progress_bar, steps};
use crate::flags::Flags;
use crate::lab::Lab;
use crate::output::files::{write_overview, write_run};
use crate::output::folder::Folder;
use crate::output::report::Report;
use crate::output::summary::SUMMARY;
use crate::plan::{Plan, folder_name};
use crate::plot::MAX_DRAWN;
use crate::run::Run;

/// Everything that the files of a command are made from.
pub(crate) struct Session<'a> {
    pub lab: &'a Lab,
    pub data: Data,
    pub folder: Folder,
    /// As they are, and deskewed; each only if a run needs it.
    packed: [Option<Packed>; 2],
}

pub(crate) fn run(lab: &Lab, flags: &Flags) -> Result<bool> {
    let Plan { mut groups, is_handout } = Plan::new(lab, flags)?;
    let (data, images) = Data::load(lab, flags)?;
    let mut notes = Vec::new();
    if data.height * data.width > MAX_EXACT_PIXELS
        && groups.iter().any(|group| group[0].sgd.is_none())
    {
        let limit = format!(
            "exact solvers take at most 4,096 pixels, and these images have {}",
            data.height * data.width
        );
        ensure!(is_handout, "{limit}; use --solver sgd");
        notes.push(format!("The exact runs were skipped: {limit}."));
        groups.retain(|group| group[0].sgd.is_some());
    }
    let folder =
        Folder::open(flags.out.as_deref(), lab.name, &folder_name(flags, data.tag.as_deref()))?;
    let runs = groups.iter().flatten().collect_vec();
    let pack = |deskew| {
        let needed = runs.iter().any(|run| run.deskew == deskew);
        needed.then(|| Packed::new(&images, &data, lab.features, deskew)).transpose()
    };
    // The deskewed copy comes and goes first, which keeps the peak of memory down.
    let (deskewed, plain) = (pack(true)?, pack(false)?);
    drop(images);
    let session = Session { lab, data, folder, packed: [plain, deskewed] };

    let outcomes = session.train(&groups)?;
    let comparable = runs.iter().zip(&outcomes).filter(|_| session.data.is_the_sources);
    let published = comparable.flat_map(|(run, outcome)| {
        run.claims.iter().map(|claim| claim.compare(&run.name, outcome.figures, &session.data))
    });
    let mut rest = &outcomes[..];
    let groups = groups.iter().filter_map(|group| rest.split_off(..group.len())).collect();
    let report = Report { groups, published: published.collect(), notes };
    write_overview(&session, &report)?;
    report.print(&session.data, &session.folder.commit(SUMMARY)?, flags.json)?;
    Ok(report.is_success())
}

impl Session<'_> {
    pub fn packed(&self, deskew: bool) -> &Packed {
        self.packed[usize::from(deskew)].as_ref().expect("packed for the runs that need it")
    }

    /// Trains every run, and writes the files that are its own.
    fn train(&self, groups: &[Vec<Run>]) -> Result<Vec<Outcome>> {
        let runs = groups.iter().enumerate().flat_map(|(index, group)| {
            // Of thousands of models, only those that the pictures may show stay in memory.
            group.iter().enumerate().map(move |(seed, run)| (run, index < MAX_DRAWN && seed == 0))
        });
        let runs = runs.collect_vec();
        let bar = progress_bar("Training", runs.iter().map(|(run, _)| steps(run)).sum())?;
        let first_model = Mutex::new(None);
        let finish = |(index, &(run, is_shown)): (usize, &(&Run, bool))| {
            let mut outcome = execute(run, self.packed(run.deskew), &bar)?;
            write_run(self, &outcome)?;
            if let Some(model) = outcome.model.take_if(|_| !is_shown) {
                let mut first = first_model.lock().expect("no holder panics");
                if first.as_ref().is_none_or(|&(earliest, _)| index < earliest) {
                    *first = Some((index, model));
                }
            }
            Ok(outcome)
        };
        // The study times its runs, so they go one at a time.
        let together = if self.lab.is_study() { runs.len() } else { 1 };
        let outcomes =
            runs.par_iter().enumerate().with_min_len(together).with_max_len(together).map(finish);
        let mut outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        if let Some((index, model)) = first_model.into_inner().expect("no holder panics") {
            outcomes[index].model = Some(model);
        }
        Ok(outcomes)
    }
}
