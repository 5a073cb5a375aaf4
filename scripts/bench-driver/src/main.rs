//! Times the libraries, called directly, for `scripts/benchmark.py`.
//!
//! It loads the data named on the command line and prints how long that took. Then, for each JSON
//! job on standard input, it goes from images in memory to finished figures and prints a JSON line.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use linmodels::{
    Logistic, Loss, Penalty, Problem, Samples, Sgd, Softmax, Squared, SquaredError, Targets,
};
use mnist_io::{Dataset, Layout, Options, Set, Task, Values};
use serde_json::{Value, json};

#[derive(serde::Deserialize)]
struct Job {
    /// A loss, `deskew` or `edges`.
    task: String,
    /// Learning rate, annealing, batch size and epochs; without them, the exact solver.
    sgd: Option<(f64, f64, usize, usize)>,
    l2: f64,
    l1: f64,
}

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).context("name the data")?);
    let is_regression = std::env::args().nth(2).is_some_and(|task| task == "regression");
    let task = if is_regression { Task::Regression } else { Task::Classes };
    let start = Instant::now();
    let data = Dataset::load(&path, &Options { task, ..Options::default() })?;
    println!(
        "{}",
        json!({"seconds": start.elapsed().as_secs_f64(), "answer": data.train.len() + data.test.len()})
    );
    for line in std::io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        let reply = match job.task.as_str() {
            "deskew" => transform(&[&data.train], Set::deskewed),
            "edges" => transform(&[&data.train, &data.test], Set::edge_directions),
            "squared" => train(&data, &Squared, &job)?,
            "squared-error" => train(&data, &SquaredError, &job)?,
            "logistic" => train(&data, &Logistic, &job)?,
            "softmax" => train(&data, &Softmax, &job)?,
            other => bail!("no task is called {other}"),
        };
        println!("{reply}");
    }
    Ok(())
}

/// The answer is the total of the new images' pixels.
fn transform(sets: &[&Set], change: fn(&Set) -> Set) -> Value {
    let start = Instant::now();
    let sets: Vec<_> = sets.iter().map(|set| change(set)).collect();
    let seconds = start.elapsed().as_secs_f64();
    let pixels = sets.iter().flat_map(|set| (0..set.len()).flat_map(|index| set.image(index)));
    json!({"seconds": seconds, "answer": pixels.map(|&pixel| u64::from(pixel)).sum::<u64>()})
}

fn train(data: &Dataset, loss: &dyn Loss, job: &Job) -> Result<Value> {
    let start = Instant::now();
    // The benchmark numbers its classes from 0.
    let classes = data.train.labels().iter().max().map_or(0, |&last| last as usize + 1);
    let (train, test) = (pack(&data.train, classes)?, pack(&data.test, classes)?);
    let packing = start.elapsed().as_secs_f64();
    let problem = Problem {
        penalty: Penalty { l2: job.l2, l1: job.l1 },
        ..Problem::new(&train, &test, loss)
    };
    let (figures, steps) = match job.sgd {
        Some((lr, annealing, batch_size, epochs)) => {
            let trained = Sgd::new(lr, annealing, batch_size, epochs).train(&problem)?;
            (trained.curve.points.last().context("no curve")?.figures, trained.timing.training)
        }
        None => (problem.measure(&problem.solve()?), Default::default()),
    };
    Ok(json!({
        "seconds": start.elapsed().as_secs_f64(),
        "answer": figures.objective,
        "packing": packing,
        "steps": steps.as_secs_f64(),
    }))
}

fn pack(set: &Set, classes: usize) -> Result<Samples> {
    let targets = match set.targets() {
        mnist_io::Targets::Labels(labels) => {
            Targets::Classes(labels.iter().map(|&label| label as u8).collect(), classes)
        }
        mnist_io::Targets::Values(values) => Targets::Values(values.clone()),
    };
    Ok(match (set.values(), set.layout()) {
        (Values::Bytes(bytes), &Layout::Image { height, width }) => {
            Samples::from_bytes(bytes, (height, width), targets)?
        }
        (Values::Bytes(bytes), table) => Samples::from_bytes(bytes, (1, table.len()), targets)?,
        (Values::Reals(reals), layout) => {
            Samples::from_reals(reals.clone(), layout.len(), targets)?
        }
    })
}
