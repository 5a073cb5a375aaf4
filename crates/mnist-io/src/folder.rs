//! Finding the data files in a folder.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::dataset::Part;
use crate::error::{Error, Problem};
use crate::source;

/// Deep enough for `MNIST/raw/<name>/<name>`.
const DEPTH: usize = 4;
const MAX_ENTRIES: usize = 20_000;

/// The files under a folder, in order, without the hidden ones.
pub(crate) struct Folder<'a> {
    path: &'a Path,
    files: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    pub fn list(path: &'a Path) -> Result<Self, Error> {
        let is_shown = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with(['.', '~']) || name == "__MACOSX")
        };
        std::fs::read_dir(path).map_err(|error| Problem::from(error).at(path))?;
        let walk = WalkDir::new(path).max_depth(DEPTH).follow_links(true).into_iter();
        // What cannot be listed is passed over: a file that is needed is then reported as missing.
        let entries: Vec<_> = walk.filter_entry(is_shown).flatten().take(MAX_ENTRIES).collect();
        if entries.len() == MAX_ENTRIES {
            let message = "has too many files to search; name the folder that holds the data";
            return Err(Problem::TooLarge(message.into()).at(path));
        }
        let files = entries.into_iter().filter(|entry| entry.file_type().is_file());
        let mut files: Vec<_> = files.map(DirEntry::into_path).collect();
        files.sort();
        Ok(Self { path, files })
    }

    pub fn has_idx(&self) -> bool {
        self.files.iter().any(|file| idx_role(file).is_some())
    }

    /// The IDX file of a part's `"images"` or `"labels"`.
    pub fn idx(&self, part: Part, content: &str) -> Result<&Path, Error> {
        self.the_one(|file| idx_role(file) == Some((part, content)))?.ok_or_else(|| {
            let prefix = if part == Part::Train { "train" } else { "t10k" };
            let rank = if content == "images" { 3 } else { 1 };
            self.lacks(&format!(
                "{prefix}-{content}-idx{rank}-ubyte, gzipped or not; download it too"
            ))
        })
    }

    pub fn npz(&self) -> Result<Option<&Path>, Error> {
        self.the_one(|file| words(file).last().is_some_and(|word| word == "npz"))
    }

    /// The CSV file whose name says that it is this part.
    pub fn csv(&self, part: Part) -> Result<Option<&Path>, Error> {
        self.the_one(|file| is_csv(file) && csv_part(file) == Some(part))
    }

    pub fn only_csv(&self) -> Result<Option<&Path>, Error> {
        self.the_one(is_csv)
    }

    pub fn lacks(&self, what: &str) -> Error {
        Problem::Invalid(format!("has no {what}")).at(self.path)
    }

    /// The file that is `wanted`. There may be several, if they are copies of one another.
    fn the_one(&self, wanted: impl Fn(&Path) -> bool) -> Result<Option<&Path>, Error> {
        let mut found = self.files.iter().filter(|file| wanted(file));
        let Some(first) = found.next() else { return Ok(None) };
        for other in found {
            if !same_content(first, other)? {
                let [a, b] = [first, other]
                    .map(|file| file.strip_prefix(self.path).unwrap_or(file).display());
                return Err(Problem::Ambiguous(format!(
                    "holds several data sets: {a} and {b} differ. Put the one that you want in a \
                     folder of its own"
                ))
                .at(self.path));
            }
        }
        Ok(Some(first))
    }
}

fn same_content(a: &Path, b: &Path) -> Result<bool, Error> {
    let open = |path| source::open(path).map(|(_, source)| source).map_err(|e| e.at(path));
    let mut files = [(a, open(a)?, Vec::new()), (b, open(b)?, Vec::new())];
    loop {
        for (path, source, chunk) in &mut files {
            chunk.clear();
            let read: io::Result<_> = source.by_ref().take(1 << 16).read_to_end(chunk);
            read.map_err(|error| Problem::from(error).at(path))?;
        }
        let [(.., left), (.., right)] = &files;
        if left != right || left.is_empty() {
            return Ok(left == right);
        }
    }
}

/// The runs of letters and digits in a file's name, in lower case.
pub(crate) fn words(file: &Path) -> Vec<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|w| !w.is_empty())
        .map(str::to_owned)
        .collect()
}

fn part_named(word: &str) -> Option<Part> {
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "train" | "training" => Some(Part::Train),
        "t10k" | "test" | "testing" => Some(Part::Test),
        _ => None,
    }
}

fn idx_role(file: &Path) -> Option<(Part, &'static str)> {
    let words = words(file);
    let (at, part) = words.iter().enumerate().rev().find_map(|(i, w)| Some((i, part_named(w)?)))?;
    let content =
        ["images", "labels"].into_iter().find(|&c| words.get(at + 1).is_some_and(|w| w == c))?;
    // Checksums, notes and half-finished downloads lie beside data under nearly the same name.
    let belongs = |word: &String| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        ["", "idx", "ubyte", "gz", "gzip", "bin", "copy"].contains(&stem)
    };
    words[at + 2..].iter().all(belongs).then_some((part, content))
}

fn is_csv(file: &Path) -> bool {
    let words = words(file);
    words.iter().rfind(|word| *word != "gz").is_some_and(|word| word == "csv" || word == "tsv")
}

fn csv_part(file: &Path) -> Option<Part> {
    words(file).iter().rev().find_map(|word| part_named(word))
}
