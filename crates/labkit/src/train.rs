//! Training the runs that share one set of samples.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use linmodels::{
    Curve, Error, History, Model, Penalty, Problem, Samples, Scaling, Set, Timing, Trained,
    class_of,
};
use rayon::prelude::*;

use crate::data::Data;
use crate::handout::{Features, Handout};
use crate::own;
use crate::preparation::{Preparation, Scale, View, pack, scaled};
use crate::run::Run;
use crate::split::Split;

/// How many timed jobs keep their models in memory, before their files are written side by side.
const TIMED_TOGETHER: usize = 32;

/// Samples in the form that training takes.
pub(crate) struct Prepared<'a> {
    lab: &'a Handout,
    pub preparation: Preparation,
    pub scale: Scale,
    scaling: Scaling,
    train: Samples,
    held_out: Vec<(Set, Samples)>,
    /// The training set's values, if a student's function will ask for them.
    values: Option<mnist_io::Set>,
    time: Duration,
}

/// What a trainer leaves.
pub(crate) struct Fitted {
    pub trained: Trained,
    pub history: History,
    /// Why it gave no useful model.
    pub failure: Option<String>,
    pub time: Duration,
}

impl Prepared<'_> {
    /// Trains each of `runs`, and hands it to `finish` with its index.
    pub fn train<T: Send>(
        &self,
        runs: &[&Run],
        bar: &ProgressBar,
        finish: &(dyn Fn(usize, Fitted) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        // Exact runs of one loss share their work. Every other run is a job of its own.
        let job_of = |&index: &usize| (runs[index].sgd.map(|_| index), runs[index].loss.name());
        let jobs = (0..runs.len()).into_group_map_by(job_of).into_values().sorted().collect_vec();

        let fit = |job: &Vec<usize>| {
            let job_runs = job.iter().map(|&index| runs[index]).collect_vec();
            match job_runs[0].sgd {
                Some(_) => Ok(vec![self.descend(job_runs[0], bar)?]),
                None => self.solve(&job_runs, bar),
            }
        };
        let finish_all = |job: &Vec<usize>, fitted: Vec<Fitted>| -> Result<Vec<(usize, T)>> {
            let pairs = job.par_iter().zip(fitted);
            pairs.map(|(&index, fitted)| Ok((index, finish(index, fitted)?))).collect()
        };
        let mut done: Vec<Vec<_>> = Vec::new();
        if self.lab.is_timed {
            // Nothing else runs while a job is timed.
            for jobs in jobs.chunks(TIMED_TOGETHER) {
                let fitted: Vec<_> = jobs.iter().map(fit).try_collect()?;
                let finished = jobs.par_iter().zip(fitted).map(|(job, all)| finish_all(job, all));
                done.extend(finished.collect::<Result<Vec<_>>>()?);
            }
        } else {
            let finished = jobs.par_iter().with_max_len(1).map(|job| finish_all(job, fit(job)?));
            done = finished.collect::<Result<_>>()?;
        }
        Ok(done.into_iter().flatten().sorted_by_key(|done| done.0).map(|done| done.1).collect())
    }

    fn descend(&self, run: &Run, bar: &ProgressBar) -> Result<Fitted> {
        let (start, problem, sgd) =
            (Instant::now(), self.problem(run), run.sgd.expect("it is SGD"));
        let progress = |steps: usize| bar.inc(steps as u64);
        let trained = match (run.own, &self.values) {
            (Some(function), Some(values)) => {
                own::train(function, &sgd, &problem, scaled(values, &self.scaling), &progress)?
            }
            _ => sgd.train_reporting(&problem, progress)?,
        };
        let has_not_moved = trained.model == Some(problem.uniform_model(sgd.initial_weight));
        let failure = has_not_moved
            .then(|| "its weights never moved, because the gradient is 0 where they start".into());
        let history = trained.curve.history();
        Ok(Fitted { trained, history, failure, time: self.time + start.elapsed() })
    }

    fn solve(&self, runs: &[&Run], bar: &ProgressBar) -> Result<Vec<Fitted>> {
        let (start, penalties) =
            (Instant::now(), runs.iter().map(|run| self.penalty(run)).collect_vec());
        let models =
            self.problem(runs[0]).solve_path(&penalties, &|steps| bar.inc(steps as u64))?;
        let share = start.elapsed() / runs.len() as u32;
        let fitted = |(run, model): (&&Run, Result<Model, Error>)| {
            let start = Instant::now();
            let points =
                model.iter().map(|model| self.problem(run).try_measure(model)).try_collect()?;
            let failure = model.as_ref().err().map(Error::to_string);
            let trained = Trained {
                model: model.ok(),
                curve: Curve { points, ..Curve::default() },
                timing: Timing::default(),
            };
            let history = trained.curve.history();
            Ok(Fitted { trained, history, failure, time: self.time + share + start.elapsed() })
        };
        runs.par_iter().zip(models).map(fitted).collect()
    }

    pub fn problem(&self, run: &Run) -> Problem<'_> {
        Problem {
            train: &self.train,
            held_out: self.held_out.iter().map(|(set, samples)| (*set, samples)).collect(),
            loss: run.loss,
            penalty: self.penalty(run),
            scaling: self.scaling.clone(),
            bias: self.lab.features == Features::Book,
        }
    }

    pub fn penalty(&self, run: &Run) -> Penalty {
        run.penalty_on(self.samples(), self.train.class_count().unwrap_or(0))
    }

    /// For each test sample, whether `model` gets its class right.
    pub fn answers(&self, model: &Model) -> Result<Vec<bool>> {
        let test = self
            .held_out
            .iter()
            .find(|(set, test)| *set == Set::Test && test.class_count().is_some());
        let Some((_, test)) = test else { return Ok(vec![]) };
        let scores = model.scores(test)?;
        let predictions = scores.as_slice().chunks(scores.nrows()).map(class_of);
        Ok(predictions.zip(test.targets()).map(|(class, target)| class == target.class()).collect())
    }

    pub fn samples(&self) -> usize {
        self.train.targets().len()
    }
}

impl<'a> Prepared<'a> {
    /// The scaling comes from the rows that are trained on, and from nothing else.
    pub fn new(
        lab: &'a Handout,
        view: View,
        data: &Data,
        split: &Split,
        test: Option<&mnist_io::Set>,
    ) -> Result<Self> {
        let (train, validation) = split.sets(&data.train);
        let train = &*train;
        let (start, preparation) = (Instant::now(), Preparation::new(view, train));
        let scale = view.scale_for(train);
        let features = preparation.apply(train);
        let mut prepared = Self {
            lab,
            preparation,
            scale,
            scaling: scale.fit(&features, preparation.unit(train)),
            train: pack(&features, &data.classes)?,
            held_out: Vec::new(),
            values: lab.runs.iter().any(|run| run.own.is_some()).then(|| features.into_owned()),
            time: Duration::ZERO,
        };
        for (set, samples) in [(Set::Validation, Some(&validation)), (Set::Test, test)] {
            if let Some(samples) = samples.filter(|samples| !samples.is_empty()) {
                prepared.held_out.push((set, pack(&preparation.apply(samples), &data.classes)?));
            }
        }
        Ok(Self { time: start.elapsed(), ..prepared })
    }
}

/// A bar on standard error, shown only if that is a terminal.
pub(crate) fn progress_bar(what: &'static str, steps: usize) -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{spinner} {msg} {bar:40} {percent}%, {elapsed} so far")?;
    let bar = ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(what)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    Ok(bar)
}
