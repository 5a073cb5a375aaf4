//! `labtool compare`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use labkit::folder::RUNS;
use labkit::pictures::{Style, Trace, curves, save_as};
use labkit::summary::describe;
use labkit::text::{Table, mean, one_line, print, spread};
use linmodels::Key;
use serde_json::{Map, Value, json};

use crate::runs::{self, Entry};

const UNKNOWN: &str = "loss of the curve files";
const OTHER_DATA: &str = "The runs were not all measured on the same data";
const FIGURES: [(&str, Key); 3] =
    [("train_accuracy", Key::A), ("test_accuracy", Key::B), ("objective", Key::C)];

#[derive(clap::Args)]
pub struct Compare {
    /// Curve files, run folders or output folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The picture to write, .png or .svg [default: under results/runs/]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The picture's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A name for each run in the legend, in order
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    labels: Vec<String>,
}

/// The seeds of one run, and how they are drawn.
struct Group<'a> {
    entries: Vec<&'a Entry>,
    trace: Trace<'a>,
}

impl Compare {
    pub fn run(self, as_json: bool) -> Result<()> {
        let entries: Vec<Entry> =
            self.paths.iter().map(|path| runs::at(path)).flatten_ok().try_collect()?;
        ensure!(!entries.is_empty(), "these folders list no runs");
        let (settings, mut groups) = groups(&entries);
        if !self.labels.is_empty() {
            let (given, needed) = (self.labels.len(), groups.len());
            let known = groups.iter().map(|group| &group.trace.label).join("; ");
            ensure!(
                given == needed,
                "--labels has {given} names, but there are {needed} runs: {known}"
            );
            groups
                .iter_mut()
                .zip(self.labels)
                .for_each(|(group, label)| group.trace.label = label.trim().into());
        }

        let is_mixed = groups
            .iter()
            .array_combinations()
            .any(|[a, b]| a.entries[0].has_other_data_than(b.entries[0]));
        let notes = Vec::from_iter(
            is_mixed.then(|| format!("{OTHER_DATA}, so their figures cannot all be compared.")),
        );
        let subtitle =
            [settings].into_iter().chain(notes.clone()).filter(|part| !part.is_empty()).join(". ");
        let mut figure = curves(
            "a comparison",
            &subtitle,
            &groups.iter().map(|group| group.trace.clone()).collect_vec(),
        );
        figure.title = self.title.unwrap_or(figure.title);

        // Named by its content, so that one comparison never replaces another.
        let named = || {
            Path::new(RUNS).join(format!(
                "compare/{:08x}.png",
                crc32fast::hash(format!("{figure:?}").as_bytes())
            ))
        };
        let out = self.out.unwrap_or_else(named);
        save_as(&figure, &out)?;

        if as_json {
            let runs = groups.iter().flat_map(|group| {
                group.entries.iter().map(|entry| describe_entry(entry, group, &groups[0]))
            });
            return print(&format!(
                "{:#}",
                json!({"out": out.to_string_lossy(), "runs": runs.collect_vec(), "notes": notes})
            ));
        }
        let curves = format!("Curves: {}", one_line(&out.to_string_lossy()));
        print(&[table(&groups).plain()].into_iter().chain(notes).chain([curves]).join("\n\n"))
    }
}

impl Group<'_> {
    fn is_comparable_with(&self, first: &Self, key: Key) -> bool {
        !self.entries[0].has_other_data_than(first.entries[0])
            && (key != Key::C || self.trace.objective == first.trace.objective)
    }
}

/// The settings that the labs' runs share, and the entries with the seeds of one run together.
fn groups(entries: &[Entry]) -> (String, Vec<Group<'_>>) {
    let mut seeds: Vec<Vec<&Entry>> = Vec::new();
    for entry in entries {
        match seeds.last_mut() {
            Some(group) if entry.is_another_seed_of(group[0]) => group.push(entry),
            _ => seeds.push(vec![entry]),
        }
    }
    let runs = seeds.iter().filter_map(|group| group[0].run.as_ref()).collect_vec();
    let (settings, labels) = describe(&runs, seeds.iter().all(|group| group.len() == 1));
    // A file does not say what its loss is. If the runs have only one, it is taken to be that.
    let has_one_loss = runs.iter().map(|run| run.get("loss")).all_equal();
    let assumed = runs.iter().find(|run| !run.is_exact()).or(runs.first()).filter(|_| has_one_loss);

    let (mut groups, mut unused) = (Vec::new(), labels.iter());
    for entries in seeds {
        let (first, histories) = (entries[0], entries.iter().map(|entry| &entry.history).collect());
        let trace = match first.run.as_ref().and_then(|run| Some((run, unused.next()?))) {
            // Runs with the same settings differ in their code, which only their place can tell.
            Some((run, label))
                if label.is_empty()
                    || labels.iter().filter(|other| *other == label).count() > 1 =>
            {
                Trace::new(
                    &first.path.iter().tail(3).map(|part| part.to_string_lossy()).join("/"),
                    run,
                    histories,
                )
            }
            Some((run, label)) => Trace::new(label, run, histories),
            None => Trace {
                label: first.path.to_string_lossy().into_owned(),
                objective: assumed.map_or(UNKNOWN.into(), |run| run.objective_name()),
                style: if runs.is_empty() { Style::Ours } else { Style::Theirs },
                samples: String::new(),
                histories,
            },
        };
        groups.push(Group { entries, trace });
    }
    (settings, groups)
}

fn table(groups: &[Group]) -> Table {
    let row = |group: &Group| {
        let mut row = vec![
            group.trace.label.clone() + if group.trace.has_diverged() { " (diverged)" } else { "" },
        ];
        row.extend(FIGURES.map(|(_, key)| spread(&group.trace.finals(key))));
        for (_, key) in FIGURES {
            let change = mean(&group.trace.finals(key)).zip(mean(&groups[0].trace.finals(key)));
            let change = change.filter(|_| group.is_comparable_with(&groups[0], key));
            row.push(change.map_or("-".into(), |(ours, first)| format!("{:+.4}", ours - first)));
        }
        row
    };
    Table::new(
        &["run", "A", "B", "C", "A - first", "B - first", "C - first"],
        groups.iter().map(row),
    )
}

fn describe_entry(entry: &Entry, group: &Group, first: &Group) -> Value {
    let (mut figures, mut changes) = (Map::new(), Map::new());
    for (column, key) in FIGURES {
        let both = entry.history.last(key).zip(first.entries[0].history.last(key));
        let change =
            both.filter(|_| group.is_comparable_with(first, key)).map(|(ours, first)| ours - first);
        figures.insert(column.into(), entry.history.last(key).into());
        changes.insert(column.into(), change.into());
    }
    let mut run = Value::Object(figures);
    let seed = entry
        .run
        .as_ref()
        .filter(|_| group.entries.len() > 1)
        .map(|run| format!(", seed {}", run.text("seed")));
    run["name"] = json!(group.trace.label.clone() + &seed.unwrap_or_default());
    run["path"] = json!(entry.path.to_string_lossy());
    run["steps"] = json!(entry.history.steps());
    run["diverged"] = json!(entry.history.diverged_at.is_some());
    run["from_first"] = changes.into();
    run
}
