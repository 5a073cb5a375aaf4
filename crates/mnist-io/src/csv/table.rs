//! A table of numbers in a text file, as scripts and spreadsheets save it.

use std::io::{BufRead, Cursor, Read, SeekFrom};
use std::path::Path;

use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::heading::{find_header, is_above_table};
use crate::cell::shown;
use crate::error::{Problem, refuse};
use crate::source::{self, Kind, Source};

/// Room for the largest image at 100 characters a pixel.
const MAX_LINE: u64 = 2 << 20;
const MAX_LINES_OF_TEXT: usize = 50;
/// Twice the rows of a spreadsheet.
const MAX_BLANK_ROWS: usize = 2 << 20;
/// A block of lines is worth handing to another core, and still fits in its cache.
const BLOCK_BYTES: u64 = 1 << 17;

/// A reader of the rows of numbers in a text file.
///
/// The file may be gzipped, and in UTF-8 or in UTF-16 with a byte-order mark. Cells are separated by
/// commas, semicolons, tabs or spaces. Blank rows and lines of text above the table are passed over.
pub struct Table {
    source: Source,
    /// Reads from the current line alone, so that a stray quote cannot swallow the file.
    splitter: csv::Reader<Cursor<Vec<u8>>>,
    pub(super) delimiter: u8,
    line_end: u8,
    header: Option<Vec<String>>,
    comments: Vec<String>,
    pub(super) row: Row,
    row_is_unread: bool,
    lines_read: u64,
    blank_rows: usize,
}

/// Lines that have not been split into cells.
pub(super) struct Block {
    text: Vec<u8>,
    /// Where each line begins, and last where the text ends.
    starts: Vec<usize>,
    first_line: u64,
}

impl Block {
    /// The number and the text of each line.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        (self.first_line..)
            .zip(self.starts.array_windows().map(|&[start, end]| &self.text[start..end]))
    }
}

/// One row of a [`Table`].
#[derive(Default)]
pub struct Row {
    cells: StringRecord,
    line: u64,
}

impl Row {
    /// The row's line in the file, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The cells, without the space around them, up to the last that is not empty.
    pub fn cells(&self) -> Vec<String> {
        self.texts().take(self.len()).map(|cell| cell.trim().to_owned()).collect()
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }

    pub(super) fn len(&self) -> usize {
        let blank = self.cells.iter().rev().take_while(|cell| cell.trim().is_empty());
        self.cells.len() - blank.count()
    }
}

impl Table {
    /// Opens the file, and finds where its numbers begin.
    ///
    /// # Errors
    /// If it cannot be read, or has no rows of numbers.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        match source::open(path)? {
            (Kind::Zip, _) => refuse!("is a spreadsheet or an archive, not text; save it as CSV"),
            (Kind::Npy, _) => refuse!("is a NumPy array, not text; save it as CSV"),
            (Kind::Foreign(what), _) => refuse!("is {what}; save its numbers as CSV"),
            (Kind::Idx | Kind::Text, source) => Self::of_text(source),
        }
    }

    pub(crate) fn of_text(text: Source) -> Result<Self, Problem> {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(text);
        let (start, source) = source::peek(decoded, MAX_LINE / 2)?;
        if start.contains(&0) {
            refuse!("holds binary data, not a table in text; save its numbers as CSV");
        }
        let sample = lines_with_digits(&start);
        let delimiter = delimiter(&sample);
        let splitter = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(Cursor::default());
        let mut table = Self {
            source,
            splitter,
            delimiter,
            line_end: if start.contains(&b'\n') { b'\n' } else { b'\r' },
            header: None,
            comments: Vec::new(),
            row: Row::default(),
            row_is_unread: false,
            lines_read: 0,
            blank_rows: 0,
        };
        // Far enough down to be past the titles, and not the last line, which may be a note.
        let usual = sample.get(sample.len() * 2 / 3).copied().unwrap_or_default();
        table.current_line().extend(usual);
        table.split()?;
        table.find_first_row(&table.row.cells())?;
        Ok(table)
    }

    /// The names of the columns, if a line above the numbers gives them.
    pub fn header(&self) -> Option<&[String]> {
        self.header.as_deref()
    }

    /// The other lines of text above the numbers as the file has them, such as `# lr=0.4`.
    pub fn comments(&self) -> &[String] {
        &self.comments
    }

    /// The next row that is neither blank nor a comment that starts with `# `.
    ///
    /// # Errors
    /// If the file is damaged, or a line is absurdly long.
    pub fn next_row(&mut self) -> Result<Option<&Row>, Problem> {
        while self.read_line()? {
            if self.split_if_row()? {
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }

    /// The next lines, for a caller that has a faster way with most of them.
    pub(super) fn next_block(&mut self) -> Result<Option<Block>, Problem> {
        let mut text = Vec::with_capacity(2 * BLOCK_BYTES as usize);
        if std::mem::take(&mut self.row_is_unread) {
            text.append(self.current_line());
            self.lines_read -= 1;
        }
        self.source.by_ref().take(BLOCK_BYTES).read_to_end(&mut text)?;
        self.source.by_ref().take(MAX_LINE).read_until(self.line_end, &mut text)?;

        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(self.line_end, &text).map(|end| end + 1));
        if starts.last() != Some(&text.len()) {
            starts.push(text.len());
        }
        let block = Block { text, starts, first_line: self.lines_read + 1 };
        for (_, line) in block.lines() {
            self.count_line(line.len())?;
        }
        Ok((!block.text.is_empty()).then_some(block))
    }

    /// The row in a line of a block, unless it is blank or a comment.
    pub(super) fn row_in(&mut self, number: u64, line: &[u8]) -> Result<Option<&Row>, Problem> {
        line.clone_into(self.current_line());
        self.row.line = number;
        Ok(self.split_if_row()?.then_some(&self.row))
    }

    fn current_line(&mut self) -> &mut Vec<u8> {
        self.splitter.get_mut().get_mut()
    }

    /// Moves on to the next line, and says whether there is one.
    fn read_line(&mut self) -> Result<bool, Problem> {
        if std::mem::take(&mut self.row_is_unread) {
            return Ok(true);
        }
        let line = self.splitter.get_mut().get_mut();
        line.clear();
        let length = self.source.by_ref().take(MAX_LINE).read_until(self.line_end, line)?;
        if length > 0 {
            self.count_line(length)?;
            self.row.line = self.lines_read;
        }
        Ok(length > 0)
    }

    fn count_line(&mut self, length: usize) -> Result<(), Problem> {
        self.lines_read += 1;
        if length as u64 >= MAX_LINE {
            let number = self.lines_read;
            refuse!("line {number} is over 2 MiB long; save one sample or one epoch per line");
        }
        Ok(())
    }

    /// Splits the current line, and says whether it is a row and not a blank or a comment.
    fn split_if_row(&mut self) -> Result<bool, Problem> {
        if !self.current_line().starts_with(b"# ") && self.split()? {
            return Ok(true);
        }
        self.pass_over_blank()?;
        Ok(false)
    }

    fn pass_over_blank(&mut self) -> Result<(), Problem> {
        self.blank_rows += 1;
        if self.blank_rows > MAX_BLANK_ROWS {
            refuse!("has millions of blank rows before line {}; remove them", self.row.line);
        }
        Ok(())
    }

    /// Splits the current line into cells, and says whether any is filled.
    fn split(&mut self) -> Result<bool, Problem> {
        let start = csv::Position::new();
        self.splitter.seek_raw(SeekFrom::Start(0), start).map_err(Problem::damaged)?;
        let mut cells = std::mem::take(&mut self.row.cells).into_byte_record();
        self.splitter.read_byte_record(&mut cells).map_err(Problem::damaged)?;
        if self.delimiter == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        self.row.cells = StringRecord::from_byte_record_lossy(cells);
        Ok(self.row.len() > 0)
    }

    fn find_first_row(&mut self, usual: &[String]) -> Result<(), Problem> {
        let (mut above, mut last_text_line) = (Vec::new(), 0);
        while above.len() < MAX_LINES_OF_TEXT && self.read_line()? {
            if !self.split()? {
                self.pass_over_blank()?;
                continue;
            }
            let mut cells = self.row.cells();
            if !is_above_table(&cells, usual, &above) {
                if let Some((at, names)) = find_header(&above, cells.len()) {
                    self.comments.remove(at);
                    self.header = Some(names);
                }
                self.row_is_unread = true;
                return Ok(());
            }
            // Spaces do not part a comment from its `#`.
            if self.delimiter == b' ' && cells[0] == "#" {
                cells[0].push(' ');
            }
            let text = String::from_utf8_lossy(self.current_line()).trim_end().to_owned();
            self.comments.push(text);
            above.push(cells);
            last_text_line = self.row.line;
        }
        if let [names, .., last] = &above[..]
            && names.len() == last.len()
        {
            let (name, found) = (shown(&names[0]), shown(&last[0]));
            refuse!("has no rows of numbers: line {last_text_line}, column 1 ({name}) is {found}");
        }
        refuse!("has no rows of numbers (read up to line {})", self.row.line.max(1))
    }
}

/// The first lines that may be rows of numbers.
fn lines_with_digits(start: &[u8]) -> Vec<&[u8]> {
    let lines = start.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| line.iter().any(u8::is_ascii_digit) && !line.starts_with(b"#"));
    lines.take(2 * MAX_LINES_OF_TEXT).collect()
}

/// The separator that most of the lines have. A comma beside another is a decimal comma.
fn delimiter(lines: &[&[u8]]) -> u8 {
    let is_usual =
        |byte: &u8| 2 * lines.iter().filter(|line| line.contains(byte)).count() > lines.len();
    b"\t;, ".iter().copied().find(is_usual).unwrap_or(b',')
}
