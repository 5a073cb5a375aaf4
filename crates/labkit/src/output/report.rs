//! The results in words: on the terminal, as JSON, and as `report.md`.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use linmodels::Figures;
use serde_json::json;

use super::summary::describe;
use super::text::{Table, figure, markdown, one_line, print, shell_word, short};
use crate::data::Data;
use crate::execute::Outcome;
use crate::published::Comparison;

const KEY: &str = "A is accuracy on the training set, B on the test set, and C the objective.";

pub(crate) struct Report<'a> {
    /// Each is one setting, with an outcome per seed.
    pub groups: Vec<&'a [Outcome]>,
    pub published: Vec<Comparison>,
    pub notes: Vec<String>,
}

impl Report<'_> {
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.groups.iter().copied().flatten()
    }

    /// The settings that all groups share, and those in which each differs.
    pub fn labels(&self) -> (String, Vec<String>) {
        let seeds = self.groups.iter().map(|group| group.len()).max().unwrap_or(1);
        let (shared, labels) =
            describe(&self.groups.iter().map(|group| &group[0].summary).collect_vec(), seeds == 1);
        (if seeds == 1 { shared } else { format!("{shared}, {seeds} seeds") }, labels)
    }

    pub fn is_success(&self) -> bool {
        let sgd = self.outcomes().filter(|outcome| outcome.summary.seed.is_some()).collect_vec();
        let all_diverged = !sgd.is_empty() && sgd.iter().all(|outcome| outcome.summary.diverged);
        !all_diverged
            && self.outcomes().all(|outcome| outcome.summary.failure.is_none())
            && self.published.iter().all(|figure| figure.holds)
    }

    pub fn print(&self, data: &Data, out: &Path, as_json: bool) -> Result<()> {
        if as_json {
            let run = |outcome: &Outcome| {
                let mut run = json!(outcome.summary);
                run["folder"] = json!(out.join(&outcome.summary.folder).to_string_lossy());
                run["seconds"] = json!(outcome.seconds);
                run
            };
            let document = json!({
                "out": out.to_string_lossy(),
                "data": data,
                "runs": self.outcomes().map(run).collect_vec(),
                "published": self.published,
                "checks": [],
                "notes": self.notes(),
            });
            return print(&format!("{document:#}"));
        }
        let mut parts =
            vec![format!("{}\n{KEY}\nSettings: {}.", one_line(&data.sentence()), self.labels().0)];
        parts.push(self.runs(true).plain());
        parts.extend(self.comparisons().map(|table| table.plain()));
        parts.extend(self.notes());
        let [curves, report] =
            ["curves.png", "report.md"].map(|name| one_line(&out.join(name).to_string_lossy()));
        parts.push(format!("Curves: {curves}\nReport: {report}"));
        print(&parts.join("\n\n"))
    }

    pub fn markdown(&self, lab: &str, data: &Data, pictures: &[&str]) -> String {
        let mut parts =
            vec![format!("# {lab}"), format!("    {}", command(lab)), markdown(&data.sentence())];
        parts.extend([
            "## Runs".into(),
            format!("{KEY} Settings: {}.", markdown(&self.labels().0)),
            self.runs(false).markdown(),
        ]);
        parts.extend(self.notes().iter().map(|note| markdown(note)));
        if let Some(table) = self.comparisons() {
            parts.extend(["## Published against measured".into(), table.markdown()]);
        }
        parts.push("## Pictures".into());
        parts.extend(
            pictures.iter().map(|name| format!("![{}]({name})", name.trim_end_matches(".png"))),
        );
        parts.join("\n\n") + "\n"
    }

    fn runs(&self, with_time: bool) -> Table {
        let labels = self.labels().1;
        let row = |(group, label): (&&[Outcome], String)| {
            let first = &group[0].summary;
            let name = first
                .name
                .rsplit_once("-seed")
                .filter(|_| group.len() > 1)
                .map_or(&*first.name, |(name, _)| name);
            let of = |pick: fn(Figures) -> f64| {
                spread(&group.iter().filter_map(|run| run.figures.map(pick)).collect_vec())
            };
            let mut row = vec![
                name.into(),
                label,
                of(|f| f.train_accuracy),
                of(|f| f.test_accuracy),
                of(|f| f.objective),
            ];
            row.extend(
                with_time
                    .then(|| format!("{:.3}", group.iter().map(|run| run.seconds).sum::<f64>())),
            );
            row.push(trouble(group));
            row
        };
        let mut header = vec!["run", "differs in", "A", "B", "C"];
        header.extend(with_time.then_some("seconds"));
        header.push("trouble");
        Table::new(&header, self.groups.iter().zip(labels).map(row)).without_empty_columns()
    }

    fn comparisons(&self) -> Option<Table> {
        let row = |Comparison { what, published, measured, holds }: &Comparison| {
            let is_count = published.fract() == 0.0;
            let measured = measured.map_or("-".into(), |value| {
                if is_count { short(value) } else { format!("{value:.4}") }
            });
            vec![
                what.clone(),
                short(*published),
                measured,
                if *holds { "yes" } else { "MISSED" }.into(),
            ]
        };
        let header = ["figure", "published", "measured", "reproduced"];
        (!self.published.is_empty()).then(|| Table::new(&header, self.published.iter().map(row)))
    }

    fn notes(&self) -> Vec<String> {
        let failed = self.outcomes().filter_map(|outcome| {
            let (name, failure) = (&outcome.summary.name, outcome.summary.failure.as_ref()?);
            Some(format!("{name} did not converge: {failure}."))
        });
        self.notes.iter().cloned().chain(failed).collect()
    }
}

/// A figure; or of several, the mean ± the sample standard deviation.
fn spread(values: &[f64]) -> String {
    if values.len() < 2 {
        return figure(values.first().copied());
    }
    let (mean, deviation) = crate::check::mean_and_deviation(values);
    if mean.abs() < 1e5 {
        format!("{mean:.4} ± {deviation:.4}")
    } else {
        format!("{mean:.2e} ± {deviation:.1e}")
    }
}

fn trouble(group: &[Outcome]) -> String {
    let (steps, unit) = (
        group.iter().filter_map(|run| run.summary.diverged_at).collect_vec(),
        group[0].summary.unit(),
    );
    match steps.iter().min() {
        None if group[0].summary.failure.is_some() => "did not converge".into(),
        None => String::new(),
        Some(step) if group.len() == 1 => format!("diverged at {unit} {step}; lower --lr"),
        Some(step) => format!(
            "{} of {} seeds diverged, from {unit} {step}; lower --lr",
            steps.len(),
            group.len()
        ),
    }
}

/// The command that gives these results again, wherever they are written.
fn command(lab: &str) -> String {
    let mut given =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let mut words = Vec::new();
    while let Some(word) = given.next() {
        if word == "--out" {
            given.next();
        } else if word != "--json" && !word.starts_with("--out=") {
            words.push(shell_word(&word));
        }
    }
    let separator = if words.is_empty() { "" } else { " -- " };
    format!("cargo run -p {lab}{separator}{}", words.join(" "))
}
