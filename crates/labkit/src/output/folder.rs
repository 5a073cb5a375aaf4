//! Writing results without ever losing or damaging a file.
//!
//! Files go first to a hidden folder. When all are complete they are renamed into place, so a command
//! that is killed, or runs out of disk, leaves every earlier file whole.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::summary::SUMMARY;
use crate::check::VERDICTS;
use crate::plot::is_our_picture;

/// Where results go unless `--out` says otherwise.
pub const RUNS: &str = "results/runs";

/// A file that indexes a lab's output, and how it begins.
#[derive(Clone, Copy)]
pub struct Index {
    /// Its name.
    pub file: &'static str,
    pub(crate) begins: &'static str,
}

const OVERVIEW: [&str; 8] = [
    "report.md",
    "curves.png",
    "weights.png",
    "confusion.png",
    "mistakes.png",
    "losses.png",
    "timing.csv",
    "timing.png",
];
const RUN_FILES: [&str; 3] = ["curves.csv", "curves.png", "model.json"];

pub(crate) struct Folder {
    path: PathBuf,
    is_default: bool,
    staging: TempDir,
}

impl Folder {
    /// Makes sure that results can be written, to `out` or else to the default folder called `name`.
    pub fn open(out: Option<&Path>, lab: &str, name: &str) -> Result<Self> {
        let default_home = Path::new(RUNS).join(lab);
        let (home, path) =
            out.map_or((&*default_home, default_home.join(name)), |out| (out, out.into()));
        let cannot_write =
            || format!("cannot write to the folder {}; choose another with --out", home.display());
        fs::create_dir_all(home).with_context(cannot_write)?;
        if out.is_some()
            && let Some(file) = stranger(home).with_context(cannot_write)?
        {
            bail!(
                "{} is not a lab's output, so nothing was written there; give --out a new or empty folder",
                file.display()
            );
        }
        let staging = staging_in(home).with_context(cannot_write)?;
        Ok(Self { path, is_default: out.is_none(), staging })
    }

    /// Adds a file, which appears at [`Self::commit`].
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.staging.path().join(&name);
        let written =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes));
        written.map_err(|error| failure(error, &self.path.join(name)))
    }

    /// Moves every file into place, and returns the folder that they are in.
    pub fn commit(&self, index: Index) -> Result<PathBuf> {
        let staging = self.staging.path();
        let out = if self.is_default { self.free_or_same(index)? } else { self.path.clone() };
        fs::create_dir_all(&out).map_err(|error| failure(error, &out))?;
        // The index goes first: with it, even a half-filled folder is known to be ours.
        replace(staging, &out, &[index.file])?;
        if index.file == SUMMARY.file {
            replace(staging, &out, &OVERVIEW)?;
        }
        for entry in fs::read_dir(staging)? {
            let (from, to) = entry.map(|entry| (entry.path(), out.join(entry.file_name())))?;
            if from.is_dir() && to.is_dir() {
                replace(&from, &to, &RUN_FILES)?;
            } else {
                fs::rename(from, &to).map_err(|error| failure(error, &to))?;
            }
        }
        Ok(out)
    }

    /// Keeps a folder for a run even if it has no files, so that an earlier run's are cleared.
    pub fn reserve(&self, run: &str) -> Result<()> {
        fs::create_dir_all(self.staging.path().join(run))
            .map_err(|error| failure(error, &self.path.join(run)))
    }

    /// The first of `<name>`, `<name>-2`, … that is unused, or already holds these very figures.
    fn free_or_same(&self, index: Index) -> Result<PathBuf> {
        let ours = fs::read(self.staging.path().join(index.file))?;
        // A report that someone has written in is kept too. Only its command may be worded otherwise.
        let report = |folder: &Path| {
            let text =
                String::from_utf8_lossy(&fs::read(folder.join("report.md")).ok()?).into_owned();
            Some(text.lines().filter(|line| !line.starts_with("    cargo run")).collect::<String>())
        };
        let our_report = report(self.staging.path());
        let is_same = |path: &Path| {
            fs::read(path.join(index.file)).is_ok_and(|theirs| theirs == ours)
                && report(path).is_none_or(|theirs| our_report.as_ref() == Some(&theirs))
        };
        let is_free = |path: &Path| {
            fs::read_dir(path)
                .map_or(path.symlink_metadata().is_err(), |mut all| all.next().is_none())
        };
        let numbered =
            (2..).map(|number| PathBuf::from(format!("{}-{number}", self.path.display())));
        [self.path.clone()]
            .into_iter()
            .chain(numbered)
            .find(|path| is_same(path) || is_free(path))
            .context("no free name")
    }
}

/// Writes one of our pictures whole, or not at all. It replaces nothing but another of ours.
pub fn write_picture(path: &Path, bytes: &[u8]) -> Result<()> {
    let name = path.display();
    ensure!(
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png")),
        "{name}: the picture's name must end in .png"
    );
    let is_ours = || fs::File::open(path).is_ok_and(is_our_picture);
    ensure!(
        !path.exists() || path.is_file() && is_ours(),
        "{name} exists, and is not a picture of ours; choose another name"
    );
    let write = || {
        let home =
            path.parent().filter(|home| !home.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(home)?;
        let staging = staging_in(home)?;
        let staged = staging.path().join("file");
        fs::write(&staged, bytes)?;
        fs::rename(staged, path)
    };
    write().map_err(|error| failure(error, path))
}

fn staging_in(home: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(".partial-").tempdir_in(home)
}

/// Moves the named files. Those that `from` lacks would describe an earlier run, and are removed.
fn replace(from: &Path, to: &Path, names: &[&str]) -> Result<()> {
    for name in names {
        let (from, to) = (from.join(name), to.join(name));
        let done = match (from.exists(), to.exists()) {
            (true, _) => fs::rename(from, &to),
            (false, true) => fs::remove_file(&to),
            (false, false) => Ok(()),
        };
        done.map_err(|error| failure(error, &to))?;
    }
    Ok(())
}

/// Something in the folder that no lab wrote.
fn stranger(folder: &Path) -> io::Result<Option<PathBuf>> {
    let has = |index: Index| {
        let mut start = vec![0; index.begins.len()];
        let path = folder.join(index.file);
        path.is_file()
            && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == index.begins.as_bytes()
    };
    let (has_runs, has_checks) = (has(SUMMARY), has(VERDICTS));
    for (name, path) in visible(folder)? {
        let is_ours = if path.is_dir() {
            has_runs && visible(&path)?.iter().all(|(name, _)| RUN_FILES.contains(&name.as_str()))
        } else {
            let is_check =
                name == VERDICTS.file || name.starts_with("check-") && name.ends_with(".png");
            has_runs && (name == SUMMARY.file || OVERVIEW.contains(&name.as_str()))
                || has_checks && is_check
        };
        if !is_ours {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// A folder's entries, without what file browsers and spreadsheets leave about.
fn visible(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named =
        |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let mut entries =
        fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
    entries.retain(|(name, _)| {
        !name.starts_with(['.', '~']) && name != "Thumbs.db" && name != "desktop.ini"
    });
    entries.sort();
    Ok(entries)
}

fn failure(error: io::Error, path: &Path) -> anyhow::Error {
    let advice = if is_locked(&error, cfg!(windows)) {
        ": another program has locked it, or it is read-only; close it there and run again"
    } else {
        ""
    };
    anyhow::Error::new(error).context(format!("cannot write {}{advice}", path.display()))
}

/// Windows reports a file that is open elsewhere as a sharing (32) or lock (33) violation, or, to a
/// rename, as access denied (5).
fn is_locked(error: &io::Error, on_windows: bool) -> bool {
    error.kind() == io::ErrorKind::ResourceBusy
        || on_windows && matches!(error.raw_os_error(), Some(5 | 32 | 33))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locked_file_is_called_locked() {
        let message =
            failure(io::ErrorKind::ResourceBusy.into(), Path::new("summary.csv")).to_string();
        assert!(message.contains("summary.csv: another program has locked it"), "{message}");
        let sharing_violation = io::Error::from_raw_os_error(32);
        assert!(is_locked(&sharing_violation, true) && !is_locked(&sharing_violation, false));
    }
}
