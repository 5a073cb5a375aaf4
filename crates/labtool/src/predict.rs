//! `labtool predict`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use labkit::model_file::SavedModel;
use labkit::pictures::{MAX_DRAWN, inputs, save_as};
use labkit::text::{Table, one_line, print, rounded};
use linmodels::class_of;
use mnist_io::{Layout, Set, Targets, Values};
use serde_json::{Value, json};

use crate::handwriting;

const RUNNERS_UP: usize = 2;

#[derive(clap::Args)]
pub struct Predict {
    /// A model.json
    model: PathBuf,
    /// PNG or JPEG pictures, or CSV files of rows without labels
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Also write a picture of what the model saw
    #[arg(long, value_name = "FILE")]
    saw: Option<PathBuf>,
}

/// The scores of a picture, or of a row of a file.
struct Answer {
    file: String,
    /// Counted from 1.
    row: Option<usize>,
    scores: Vec<f64>,
}

impl Predict {
    pub fn run(self, as_json: bool) -> Result<()> {
        let saved = SavedModel::read(&self.model)?;
        let (mut answers, mut seen, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        // One at a time, since a single photograph can take hundreds of megabytes.
        for path in &self.files {
            match answer(&saved, path) {
                Ok((more, set)) => {
                    seen.extend((self.saw.is_some() && answers.len() < MAX_DRAWN).then_some(set));
                    answers.extend(more);
                }
                Err(error) => {
                    errors.push((path.to_string_lossy(), one_line(&format!("{error:#}"))))
                }
            }
        }

        if let Some(path) = self.saw.as_ref().filter(|_| !answers.is_empty()) {
            draw(&saved, &seen, &answers, path)?;
        }
        if as_json && self.files.len() > errors.len().min(1) {
            let predictions = answers.iter().map(|answer| answer.json(&saved)).collect_vec();
            let errors = errors
                .iter()
                .map(|(file, error)| json!({"image": file, "error": error}))
                .collect_vec();
            print(&format!(
                "{:#}",
                json!({"classes": saved.classes, "predictions": predictions, "errors": errors})
            ))?;
        } else if !answers.is_empty() {
            let saw = self.saw.map(|path| {
                format!("\n\nWhat the model saw: {}", one_line(&path.to_string_lossy()))
            });
            print(&(table(&saved, &answers).plain() + &saw.unwrap_or_default()))?;
        }
        let Some((_, last)) = errors.pop() else { return Ok(()) };
        errors.iter().for_each(|(_, error)| drop(writeln!(std::io::stderr(), "error: {error}")));
        bail!(last)
    }
}

/// The answers for one file, and its samples.
fn answer(saved: &SavedModel, path: &Path) -> Result<(Vec<Answer>, Set)> {
    let (file, ending) =
        (path.to_string_lossy(), path.extension().unwrap_or_default().to_ascii_lowercase());
    let is_rows = ["csv", "tsv", "txt", "gz"].iter().any(|known| ending == *known);
    let set = if is_rows {
        Set::load_unlabelled(path, &saved.layout)?
    } else {
        picture(saved, path).map_err(|error| error.context(file.to_string()))?
    };
    let scored = || {
        let set = if is_rows { saved.align(&set)?.into_owned() } else { set };
        anyhow::Ok((saved.scores(&set)?, set))
    };
    let (scores, set) = scored().map_err(|error| error.context(file.to_string()))?;
    let answer = |(index, z): (usize, &[f64])| Answer {
        file: file.to_string(),
        row: is_rows.then_some(index + 1),
        scores: z.to_vec(),
    };
    Ok((scores.as_slice().chunks(scores.nrows()).enumerate().map(answer).collect(), set))
}

/// A picture of a digit, on the scale of the model's training images.
fn picture(saved: &SavedModel, path: &Path) -> Result<Set> {
    let Layout::Image { height, width } = saved.layout else {
        bail!("this model was trained on a table, so give it rows of CSV")
    };
    let pixels = handwriting::read(path, (height, width))?;
    let values = match saved.preparation.range {
        Some((black, white)) => {
            let values = pixels.iter().map(|&ink| black + (white - black) * f64::from(ink) / 255.0);
            Values::Reals(Vec::from_iter(values).into())
        }
        None => Values::Bytes(pixels),
    };
    Ok(Set::new(saved.layout.clone(), values, Targets::Labels(vec![0]))?)
}

fn draw(saved: &SavedModel, sets: &[Set], answers: &[Answer], path: &Path) -> Result<()> {
    ensure!(
        matches!(saved.layout, Layout::Image { .. }),
        "--saw draws images, and this model was trained on a table"
    );
    let (shown, mut pixels) = (&answers[..answers.len().min(MAX_DRAWN)], Vec::new());
    for set in sets {
        let images =
            saved.preparation.as_seen(&set.rows(&(0..set.len().min(MAX_DRAWN)).collect_vec()));
        pixels.extend((0..images.len()).flat_map(|index| images.image(index)));
    }
    pixels.truncate(shown.len() * saved.layout.len());
    let images = Set::new(
        saved.layout.clone(),
        Values::Bytes(pixels),
        Targets::Labels(vec![0; shown.len()]),
    )?;

    let caption =
        |answer: &Answer| vec![answer.place(), format!("predicted: {}", answer.best(saved))];
    let subtitle = format!(
        "{} of {} images, prepared as the training images were.",
        shown.len(),
        answers.len()
    );
    save_as(&inputs("What the model saw", &subtitle, &images, shown.iter().map(caption)), path)
}

fn table(saved: &SavedModel, answers: &[Answer]) -> Table {
    let row = |answer: &Answer| {
        let mut ranked = answer.ranking(saved).into_iter();
        vec![
            answer.place(),
            ranked.next().unwrap_or_else(|| answer.best(saved)),
            ranked.take(RUNNERS_UP).join(", "),
        ]
    };
    let input = if answers.iter().all(|answer| answer.row.is_none()) { "image" } else { "sample" };
    let output = if saved.classes.is_empty() { "value" } else { "class" };
    Table::new(&[input, output, "runners-up"], answers.iter().map(row)).without_empty_columns()
}

impl Answer {
    fn place(&self) -> String {
        self.row.map_or_else(|| self.file.clone(), |row| format!("{}, row {row}", self.file))
    }

    fn best(&self, saved: &SavedModel) -> String {
        saved
            .class_names
            .get(class_of(&self.scores))
            .cloned()
            .unwrap_or_else(|| rounded(self.scores[0], 6))
    }

    /// The classes from best to worst, each with its probability if the loss gives one, or else its score.
    fn ranking(&self, saved: &SavedModel) -> Vec<String> {
        let probabilities = saved.model.probabilities(&self.scores);
        let scores = if let [z] = self.scores[..] { vec![-z, z] } else { self.scores.clone() };
        let describe = |class: usize| match &probabilities {
            Some(p) => format!("{} ({:.1}%)", saved.class_names[class], 100.0 * p[class]),
            None => format!("{} (score {:.2})", saved.class_names[class], scores[class]),
        };
        (0..saved.classes.len())
            .sorted_by(|&a, &b| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0)))
            .map(describe)
            .collect()
    }

    fn json(&self, saved: &SavedModel) -> Value {
        let mut entry = self.row.map_or_else(
            || json!({"image": self.file}),
            |row| json!({"file": self.file, "row": row}),
        );
        let Some(class) = saved.classes.get(class_of(&self.scores)) else {
            entry["value"] = json!(self.scores[0]);
            return entry;
        };
        entry["class"] = json!(class);
        entry["name"] = json!(self.best(saved));
        entry["scores"] = json!(self.scores);
        entry["probabilities"] = json!(saved.model.probabilities(&self.scores));
        entry
    }
}
