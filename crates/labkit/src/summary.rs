//! A run's settings and final figures: a row of `summary.csv`, and an entry of `--json`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use linmodels::{History, Key};
use serde_json::{Map, Value};

use crate::run::Run;
use crate::settings::{SETTINGS, Setting};
use crate::text::{plain, rounded, spreadsheet};

/// The file that lists a folder's runs.
pub const SUMMARY: &str = "summary.csv";

/// The curves that files have a column for.
pub const CURVES: [(&str, Key); 8] = [
    ("train_accuracy", Key::A),
    ("test_accuracy", Key::B),
    ("objective", Key::C),
    ("train_loss", Key::TRAIN_LOSS),
    ("test_loss", Key::TEST_LOSS),
    ("batch_loss", Key::BATCH_LOSS),
    ("validation_accuracy", Key::V),
    ("validation_loss", Key::VALIDATION_LOSS),
];

/// Scripts may count on these coming first, in this order.
const FIRST_COLUMNS: &str = "name,folder,loss,solver,seed,lr,batch_size,annealing,epochs,l2,l1,shuffle,deskew,\
    train_accuracy,test_accuracy,objective,train_loss,test_loss,diverged,iterations,eval_every,diverged_at,failure";

/// One run, column by column. What does not exist is null.
#[derive(Clone, Debug)]
pub struct Summary(pub Map<String, Value>);

impl Summary {
    pub(crate) fn new(run: &Run, history: &History) -> Self {
        let mut summary =
            Self(FIRST_COLUMNS.split(',').map(|column| (column.into(), Value::Null)).collect());
        summary.set("name", run.name.as_str());
        summary.set("folder", run.name.as_str());
        for setting in &SETTINGS {
            summary.set(setting.column, (setting.get)(run));
        }
        for (column, key) in CURVES.into_iter().filter(|&(_, key)| key != Key::BATCH_LOSS) {
            summary.set(column, history.last(key));
        }
        summary.set("diverged", history.diverged_at.is_some());
        summary.set("diverged_at", history.diverged_at);
        summary
    }

    /// The runs of an output folder.
    pub fn read_all(folder: &Path) -> Result<Vec<Self>> {
        let path = folder.join(SUMMARY);
        let read = || {
            let mut reader = csv::Reader::from_path(&path)?;
            let header = reader.headers()?.clone();
            ensure!(
                FIRST_COLUMNS.split(',').all(|column| header.iter().contains(&column)),
                "it lacks a column"
            );
            let row = |row: csv::StringRecord| {
                Self(header.iter().map(String::from).zip(row.iter().map(parse)).collect())
            };
            Ok(reader.records().map_ok(row).try_collect()?)
        };
        read().with_context(|| {
            format!(
                "{} is not as a lab wrote it; run the lab again, or name the curves.csv files",
                path.display()
            )
        })
    }

    pub(crate) fn to_csv<'a>(runs: impl Iterator<Item = &'a Self>) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for (index, run) in runs.enumerate() {
            if index == 0 {
                writer.write_record(run.0.keys())?;
            }
            writer.write_record(run.0.values().map(|value| match value {
                Value::Null | Value::String(_) => spreadsheet(&plain(value)),
                _ => value.to_string(),
            }))?;
        }
        Ok(writer.into_inner()?)
    }

    /// The value in a column.
    pub fn get(&self, column: &str) -> &Value {
        self.0.get(column).unwrap_or(&Value::Null)
    }

    /// Puts a value in a column.
    pub fn set(&mut self, column: &str, value: impl Into<Value>) {
        self.0.insert(column.into(), value.into());
    }

    /// The value in a column, as text.
    pub fn text(&self, column: &str) -> String {
        plain(self.get(column))
    }

    /// Whether an exact solver ran it.
    pub fn is_exact(&self) -> bool {
        self.get("solver") == "exact"
    }

    /// The final figures, as the history of an exact run.
    pub fn optimum(&self) -> History {
        let mut history = History::default();
        for (column, key) in CURVES {
            self.get(column).as_f64().into_iter().for_each(|value| history.push(key, 0, value));
        }
        history
    }

    /// What its curve C measures. Curves share an axis only if this is the same.
    pub fn objective_name(&self) -> String {
        let penalty = |(name, column): (&str, &str)| {
            let weight = self.get(column).as_f64().filter(|&weight| weight > 0.0)?;
            Some(format!(", {name} {}", rounded(weight, 6)))
        };
        format!(
            "{} loss{}",
            self.text("loss"),
            [("L2", "l2"), ("L1", "l1")].into_iter().filter_map(penalty).join("")
        )
    }
}

fn parse(cell: &str) -> Value {
    if cell.is_empty() {
        return Value::Null;
    }
    let scalar = serde_json::from_str(&cell.to_lowercase())
        .ok()
        .filter(|value: &Value| value.is_number() || value.is_boolean());
    scalar.unwrap_or_else(|| cell.trim_prefix('\'').into())
}

/// The settings that all `runs` share, and for each run those in which it differs.
pub fn describe(runs: &[&Summary], with_seed: bool) -> (String, Vec<String>) {
    let words = |setting: &Setting, run: &Summary| {
        let value = run.get(setting.column);
        (!value.is_null()).then(|| (setting.words)(value))
    };
    let (mut shared, mut labels) = (Vec::new(), vec![Vec::new(); runs.len()]);
    for setting in SETTINGS.iter().filter(|setting| with_seed || setting.column != "seed") {
        let mut all = runs.iter().filter_map(|run| words(setting, run));
        if all.clone().all_equal() {
            shared.extend(all.next().filter(|_| !setting.is_quiet));
        } else {
            labels
                .iter_mut()
                .zip(runs)
                .for_each(|(label, run)| label.push(words(setting, run).unwrap_or_default()));
        }
    }
    let join = |words: &[String]| words.iter().filter(|word| !word.is_empty()).join(", ");
    let label = |words: &Vec<String>| {
        if !words.is_empty() && join(words).is_empty() { "plain".into() } else { join(words) }
    };
    (join(&shared), labels.iter().map(label).collect())
}
