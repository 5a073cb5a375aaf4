//! A column that may hold text, and the targets that it gives.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

use crate::cell;
use crate::error::Problem;
use crate::limits::MAX_CLASSES;
use crate::options::Task;
use crate::values::{Label, Targets, label_of};

/// Up to this many whole numbers may be classes, however few rows each of them has.
const FEW_CLASSES: usize = 20;
const FOR_REGRESSION: &str = "A quantity is a target for regression, not for a classifier. \
    If the classes are in another column, name it with --label-column";

#[derive(Clone, Default)]
pub(crate) struct Column {
    /// A number for each row, which is NaN where the cell has none.
    pub numbers: Vec<f64>,
    /// The rows of each word. To spare memory, it stops at one word more than there may be classes.
    words: BTreeMap<String, Vec<usize>>,
}

/// What is wrong with a row. The caller knows what to call the place.
pub(crate) struct Fault {
    pub row: usize,
    complaint: String,
}

impl Fault {
    pub fn at(self, place: &str) -> Problem {
        Problem::Invalid(format!("{place} {}", self.complaint))
    }
}

impl Column {
    pub fn of_numbers(numbers: Vec<f64>) -> Self {
        Self { numbers, words: BTreeMap::new() }
    }

    pub fn push(&mut self, text: &str) {
        let (row, text) = (self.numbers.len(), text.trim());
        if let Some(value) = cell::number(text).filter(|value| value.is_finite()) {
            self.numbers.push(value);
            return;
        }
        self.numbers.push(cell::feature(text).unwrap_or(f64::NAN));
        if let Some(rows) = self.words.get_mut(text) {
            rows.push(row);
        } else if self.words.len() <= MAX_CLASSES {
            self.words.insert(text.to_owned(), vec![row]);
        }
    }

    /// Whether words are normal here. A stray one among numbers is a mistake, not a class.
    pub fn is_text(&self) -> bool {
        let real_words = self.words.iter().filter(|(word, _)| !cell::is_missing(word));
        let count: usize = real_words.map(|(_, rows)| rows.len()).sum();
        let rows = self.numbers.len();
        self.words.len() > MAX_CLASSES || count == rows || count >= 2 && 20 * count >= rows
    }

    pub fn is_blank(&self) -> bool {
        self.words.get("").is_some_and(|rows| rows.len() == self.numbers.len())
    }

    pub fn never_repeats(&self) -> bool {
        self.numbers.len() > 1 && self.commonest() == 1
    }

    /// How often the most frequent number or word occurs.
    pub fn commonest(&self) -> usize {
        let of_words = self.words.values().map(Vec::len);
        self.counts_of_numbers().into_iter().chain(of_words).max().unwrap_or(0)
    }

    /// Whether a table's classes could be in this column.
    pub fn can_be_labels(&self) -> bool {
        let classes = self.counts_of_numbers().len() + self.words.len();
        let mut finite = self.numbers.iter().filter(|number| number.is_finite());
        let is_whole = finite.all(|&number| label_of(number).is_some());
        let repeats = classes < self.numbers.len() && !self.has_too_many_values(classes);
        (2..=MAX_CLASSES).contains(&classes) && repeats && (is_whole || self.is_text())
    }

    /// Refuses the first cell that is not a finite number.
    pub fn check_numbers(&self) -> Result<(), Fault> {
        match self.numbers.iter().position(|number| !number.is_finite()) {
            Some(row) => Err(Fault { row, complaint: cell::complaint(&self.text_at(row)) }),
            None => Ok(()),
        }
    }

    /// Refuses whole numbers that hardly repeat, such as prices.
    pub fn check_is_no_quantity(&self) -> Result<(), Fault> {
        let (values, rows) = (self.counts_of_numbers().len(), self.numbers.len());
        if self.is_text() || !self.has_too_many_values(values) {
            return Ok(());
        }
        let complaint = format!(
            "is {}, one of {values} different values in {rows} rows. {FOR_REGRESSION}",
            self.numbers[0]
        );
        Err(Fault { row: 0, complaint })
    }

    /// The targets, and the names of the classes if they are text.
    pub fn targets(&self, task: Task) -> Result<(Targets, BTreeMap<Label, String>), Fault> {
        match task {
            Task::Regression => {
                self.check_numbers()?;
                Ok((Targets::Values(self.numbers.clone()), BTreeMap::new()))
            }
            Task::Classes if self.is_text() => self.text_labels(),
            Task::Classes => Ok((Targets::Labels(self.whole_labels()?), BTreeMap::new())),
        }
    }

    fn whole_labels(&self) -> Result<Vec<Label>, Fault> {
        let (mut labels, mut classes) = (Vec::new(), BTreeSet::new());
        for (row, &number) in self.numbers.iter().enumerate() {
            let Some(label) = label_of(number) else {
                let complaint = if number.is_finite() {
                    format!("is {number}, but labels are whole numbers or text. {FOR_REGRESSION}")
                } else {
                    let found = cell::shown(&self.text_at(row));
                    format!("is {found}; give it a label like the others, or remove the row")
                };
                return Err(Fault { row, complaint });
            };
            classes.insert(label);
            if classes.len() > MAX_CLASSES {
                return Err(one_class_too_many(row, &label.to_string()));
            }
            labels.push(label);
        }
        Ok(labels)
    }

    /// The classes are sorted by name, and numbered from 0.
    fn text_labels(&self) -> Result<(Targets, BTreeMap<Label, String>), Fault> {
        let mut word_of_row = vec![None; self.numbers.len()];
        for (word, rows) in &self.words {
            for &row in rows {
                word_of_row[row] = Some(word);
            }
        }

        let mut members: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (row, word) in word_of_row.into_iter().enumerate() {
            // Some programs write é as one character, and others as e and an accent.
            let name = match word {
                Some(word) if word.is_ascii() => word.clone(),
                Some(word) => word.nfc().collect(),
                None => self.numbers[row].to_string(),
            };
            if !members.contains_key(&name) {
                if cell::is_missing(&name) {
                    let found = cell::shown(&name);
                    let complaint = format!("is {found}; give it a label, or remove the row");
                    return Err(Fault { row, complaint });
                }
                if members.len() == MAX_CLASSES {
                    return Err(one_class_too_many(row, &cell::shown(&name)));
                }
            }
            members.entry(name).or_default().push(row);
        }

        check_spelling(&members)?;

        let (mut labels, mut names) = (vec![0; self.numbers.len()], BTreeMap::new());
        for (label, (name, rows)) in (0..).zip(members) {
            names.insert(label, name);
            for row in rows {
                labels[row] = label;
            }
        }
        Ok((Targets::Labels(labels), names))
    }

    fn text_at(&self, row: usize) -> String {
        match self.words.iter().find(|(_, rows)| rows.contains(&row)) {
            Some((word, _)) => word.clone(),
            None => self.numbers[row].to_string(),
        }
    }

    /// How often each different number occurs.
    fn counts_of_numbers(&self) -> Vec<usize> {
        let mut sorted = self.numbers.clone();
        sorted.retain(|number| number.is_finite());
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.chunk_by(|a, b| a == b).map(<[f64]>::len).collect()
    }

    /// Whether so many different values are too many for classes: they have under four rows each.
    fn has_too_many_values(&self, values: usize) -> bool {
        values > FEW_CLASSES && self.numbers.len() < 4 * values
    }
}

/// A rare `Setosa` or `setosa.` beside `setosa` would quietly become a class of its own.
fn check_spelling(members: &BTreeMap<String, Vec<usize>>) -> Result<(), Fault> {
    let plain = |name: &str| name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
    for (rare, rows) in members {
        for (usual, usual_rows) in members {
            // The letters `a` and `A` may well be two classes.
            if 5 * rows.len() < usual_rows.len() && rare.len() > 2 && plain(rare) == plain(usual) {
                let complaint =
                    format!("is {rare:?}, but other rows have {usual:?}; write them in one way");
                return Err(Fault { row: rows[0], complaint });
            }
        }
    }
    Ok(())
}

fn one_class_too_many(row: usize, name: &str) -> Fault {
    let complaint =
        format!("is {name}, one class more than the limit of {MAX_CLASSES}. {FOR_REGRESSION}");
    Fault { row, complaint }
}
