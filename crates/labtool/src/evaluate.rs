//! `labtool evaluate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use labkit::DataFlags;
use labkit::model_file::SavedModel;
use labkit::output::text::{Table, one_line, print};
use linmodels::class_of;
use serde::Serialize;
use serde_json::json;

#[derive(clap::Args)]
pub struct Evaluate {
    /// A model.json
    model: PathBuf,
    #[command(flatten)]
    source: DataFlags,
}

#[derive(Serialize)]
struct ClassFigures<'a> {
    class: i32,
    name: &'a str,
    images: usize,
    correct: usize,
    /// The share of its images that were found.
    recall: Option<f64>,
    /// The share of its predictions that were right.
    precision: Option<f64>,
}

impl Evaluate {
    pub fn run(self, as_json: bool) -> Result<()> {
        let saved = SavedModel::read(&self.model)?;
        let (description, test) = self.source.load_test()?;
        let (offered, test) = (test.len(), test.select(&saved.classes, usize::MAX));
        ensure!(
            !test.is_empty(),
            "the test set has no image of the model's classes, {}",
            saved.classes.iter().join(", ")
        );
        let scores = saved.scores(&test)?;
        let predictions = scores
            .as_slice()
            .chunks(scores.nrows())
            .map(|z| saved.classes[class_of(z)])
            .collect_vec();

        let right = test
            .labels()
            .iter()
            .zip(&predictions)
            .filter(|(truth, guess)| truth == guess)
            .map(|pair| pair.0);
        let tallies = [test.labels().iter().counts(), predictions.iter().counts(), right.counts()];
        let classes = saved.classes.iter().zip(&saved.class_names).map(|(&class, name)| {
            let [images, predicted, correct] =
                tallies.each_ref().map(|tally| tally.get(&class).copied().unwrap_or(0));
            let share = |of: usize| (of > 0).then(|| correct as f64 / of as f64);
            ClassFigures {
                class,
                name,
                images,
                correct,
                recall: share(images),
                precision: share(predicted),
            }
        });
        let (classes, correct) = (classes.collect_vec(), tallies[2].values().sum::<usize>());
        let accuracy = correct as f64 / test.len() as f64;

        if as_json {
            let document = json!({"data": description, "test": test.len(), "correct": correct, "test_accuracy": accuracy, "classes": classes});
            return print(&format!("{document:#}"));
        }
        let share = |share: Option<f64>| share.map_or("-".into(), |share| format!("{share:.4}"));
        let row = |of: &ClassFigures| {
            vec![
                of.name.into(),
                of.images.to_string(),
                of.correct.to_string(),
                share(of.recall),
                share(of.precision),
            ]
        };
        let table = Table::new(
            &["class", "images", "correct", "recall", "precision"],
            classes.iter().map(row),
        );
        let others = match offered - test.len() {
            0 => String::new(),
            others => format!(" {others} images of other classes were left out."),
        };
        print(&format!(
            "Test accuracy {accuracy:.4}: {correct} of {} images right ({}).{others}\n\n{}",
            test.len(),
            one_line(&description),
            table.plain()
        ))
    }
}
