//! Opening a file for what it holds, whatever its name says.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use crate::error::{Problem, refuse};
use crate::foreign;
use crate::gzip::{self, Gunzip};

pub(crate) type Source = Box<dyn BufRead + Send>;

const BUFFER: usize = 1 << 16;
/// The bytes that are set aside on the word of a header.
const TRUSTED: u64 = 64 << 20;

/// The kinds of file that hold data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Idx,
    Zip,
    Npy,
    Text,
    /// A form that we do not read, and what it is called.
    Foreign(&'static str),
}

pub(crate) fn open(path: &Path) -> Result<(Kind, Source), Problem> {
    // A pipe or a device could make us wait for ever.
    if !path.metadata()?.is_file() {
        refuse!("is not a file");
    }
    unpack(Box::new(BufReader::with_capacity(BUFFER, File::open(path)?)))
}

/// Takes off gzip, and refuses what failed downloads leave behind.
pub(crate) fn unpack(mut source: Source) -> Result<(Kind, Source), Problem> {
    // Some web servers compress an archive a second time.
    for _ in 0..2 {
        if source.fill_buf()?.starts_with(&gzip::MAGIC) {
            source = Box::new(BufReader::with_capacity(BUFFER, Gunzip::new(source)));
        }
    }
    let (start, source) = peek(source, 512)?;
    if let Some(what) = foreign::recognise(&start) {
        return Ok((Kind::Foreign(what), source));
    }
    let text = start.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start();
    let kind = match text {
        _ if start.is_empty() => refuse!("is empty; download or save it again"),
        [b'<', ..] => refuse!(
            "is a web page, not data: the download failed, or saved the page about the file; \
             download the file itself"
        ),
        _ if text.starts_with(b"version https://git-lfs") => {
            refuse!("is a Git LFS pointer, not data; run `git lfs pull` to fetch the real file")
        }
        [0, 0, ..] => Kind::Idx,
        [b'P', b'K', 3 | 5, ..] => Kind::Zip,
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Kind::Npy,
        _ => Kind::Text,
    };
    Ok((kind, source))
}

/// The first `len` bytes, and a reader that still has them.
pub(crate) fn peek(
    mut reader: impl Read + Send + 'static,
    len: u64,
) -> Result<(Vec<u8>, Source), Problem> {
    let mut start = Vec::new();
    reader.by_ref().take(len).read_to_end(&mut start)?;
    let whole = Cursor::new(start.clone()).chain(reader);
    Ok((start, Box::new(BufReader::with_capacity(BUFFER, whole))))
}

/// The `len` bytes that are left. Beyond [`TRUSTED`], memory grows only with what arrives.
pub(crate) fn read_rest(mut reader: impl Read, len: u64) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(len.min(TRUSTED) as usize);
    linkernels::prefer_huge_pages(&mut bytes);
    reader.by_ref().take(len).read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < len {
        return Err(Problem::cut_short());
    }
    expect_end(reader)?;
    Ok(bytes)
}

/// Reaching the end is also what makes gzip and zip verify their checksums.
pub(crate) fn expect_end(mut reader: impl Read) -> Result<(), Problem> {
    match reader.read(&mut [0])? {
        0 => Ok(()),
        _ => Err(Problem::damaged("it is longer than its header says")),
    }
}
