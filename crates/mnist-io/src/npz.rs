//! NumPy's `.npz`: a zip archive of arrays, named as in Keras's `mnist.npz`.

use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar};
use zip::ZipArchive;

use crate::dataset::Part;
use crate::error::{Problem, refuse};
use crate::grey::{Greys, Loaded, OffGrid, PIXEL_RULE};
use crate::images::{Images, check_size, label_of, shape_of_flat};
use crate::source::{expect_end, read_rest};

type Archive = ZipArchive<BufReader<File>>;

pub(crate) fn read(path: &Path, part: Part) -> Result<Loaded, Problem> {
    let mut archive = Archive::new(BufReader::new(File::open(path)?)).map_err(Problem::damaged)?;
    let (x, y) = (format!("x_{}", part.name()), format!("y_{}", part.name()));

    let shape = Array::open(&mut archive, &x)?.header.shape().to_vec();
    let (count, (height, width)) = match shape[..] {
        [n, pixels] => (n, shape_of_flat(pixels)),
        [n, h, w] | [n, h, w, 1] | [n, 1, h, w] => (n, (h, w)),
        _ => refuse!("{x} has shape {shape:?}; grey images are N × height × width, or N × pixels"),
    };
    check_size(count, height, width)?;
    let labels = Array::open(&mut archive, &y)?;
    if !matches!(*labels.header.shape(), [n] | [n, 1] if n == count) {
        let shape = labels.header.shape();
        refuse!("{x} has {count} images, but {y} has shape {shape:?}; save one label per image");
    }

    let mut classes = Vec::new();
    labels.for_each(|value| {
        let Some(label) = label_of(value) else {
            refuse!("{y}[{}] is {value}; labels must be whole numbers", classes.len());
        };
        classes.try_reserve(1)?;
        classes.push(label);
        Ok(())
    })?;
    let (pixels, scale) = Array::open(&mut archive, &x)?.pixels()?.finish();
    Ok(Loaded {
        images: Images::new(height as usize, width as usize, pixels, classes)?,
        scale,
        names: vec![],
    })
}

struct Array<'a> {
    name: &'a str,
    header: NpyHeader,
    values: BufReader<Box<dyn Read + 'a>>,
}

impl<'a> Array<'a> {
    fn open(archive: &'a mut Archive, name: &'a str) -> Result<Self, Problem> {
        let wanted = format!("{name}.npy");
        let spellings = [wanted.clone(), wanted.replace("x_", "X_").replace("y_", "Y_")];
        let Some(index) = spellings.iter().find_map(|name| archive.index_for_name(name)) else {
            refuse!(
                "has no array {name}. Save x_train, y_train, x_test and y_test with np.savez; \
                 if this is an ordinary zip archive or a spreadsheet, unpack it or save it as CSV"
            );
        };
        let entry: Box<dyn Read> = Box::new(archive.by_index(index).map_err(Problem::damaged)?);
        let mut values = BufReader::new(entry);
        Ok(Self { name, header: header(&mut values)?, values })
    }

    fn kind(&self) -> Option<(TypeChar, u64)> {
        let DType::Plain(plain) = self.header.dtype() else { return None };
        Some((plain.type_char(), plain.size_field()))
    }

    fn for_each(mut self, mut take: impl FnMut(f64) -> Result<(), Problem>) -> Result<(), Problem> {
        let (kind, dtype) = (self.kind(), self.header.dtype().descr());
        let file = NpyFile::with_header(self.header, &mut self.values);
        macro_rules! each {
            ($type:ty, $to_f64:expr) => {
                for value in file.data::<$type>().map_err(Problem::damaged)? {
                    take($to_f64(value?))?;
                }
            };
        }
        match kind {
            Some((TypeChar::Bool, 1)) => each!(bool, f64::from),
            Some((TypeChar::Uint, 1)) => each!(u8, f64::from),
            Some((TypeChar::Uint, 2)) => each!(u16, f64::from),
            Some((TypeChar::Uint, 4)) => each!(u32, f64::from),
            Some((TypeChar::Uint, 8)) => each!(u64, |value| value as f64),
            Some((TypeChar::Int, 1)) => each!(i8, f64::from),
            Some((TypeChar::Int, 2)) => each!(i16, f64::from),
            Some((TypeChar::Int, 4)) => each!(i32, f64::from),
            Some((TypeChar::Int, 8)) => each!(i64, |value| value as f64),
            Some((TypeChar::Float, 2)) => each!(half::f16, f64::from),
            Some((TypeChar::Float, 4)) => each!(f32, f64::from),
            Some((TypeChar::Float, 8)) => each!(f64, f64::from),
            _ => refuse!("{} has type {dtype}; convert it to numbers with .astype", self.name),
        }
        expect_end(self.values)
    }

    fn pixels(self) -> Result<Greys, Problem> {
        let (name, header) = (self.name, self.header.clone());
        let axes = || header.shape().iter().zip(header.strides());
        let mut greys = Greys::default();
        if self.kind() == Some((TypeChar::Uint, 1)) {
            greys = Greys::from_bytes(read_rest(self.values, header.len())?);
        } else {
            self.for_each(|value| {
                greys.bytes.try_reserve(1)?;
                greys.bytes.push(0);
                greys.set(greys.bytes.len() - 1, value).or_else(|OffGrid { index, value }| {
                    let at: Vec<_> = axes().map(|(len, step)| index as u64 / step % len).collect();
                    refuse!("{name}{at:?} is {value}, but {PIXEL_RULE}")
                })
            })?;
        }
        // pandas hands NumPy its tables column by column.
        if header.order() == Order::Fortran {
            let within_image = axes().skip(1).fold(vec![0], |offsets, (&len, &step)| {
                offsets.iter().flat_map(|start| (0..len).map(move |i| start + i * step)).collect()
            });
            let mut by_rows = Vec::new();
            by_rows.try_reserve(greys.bytes.len())?;
            for image in 0..header.shape()[0] {
                by_rows.extend(within_image.iter().map(|at| greys.bytes[(image + at) as usize]));
            }
            greys.bytes = by_rows;
        }
        Ok(greys)
    }
}

/// npyz allocates whatever length a header claims, and its parser slows exponentially with nesting,
/// so it is shown only what NumPy writes for a plain array: version 1.0, and a flat dictionary.
fn header(mut reader: impl Read) -> Result<NpyHeader, Problem> {
    let mut bytes = vec![0; 10];
    reader.read_exact(&mut bytes)?;
    reader.take(u16::from_le_bytes([bytes[8], bytes[9]]).into()).read_to_end(&mut bytes)?;
    let brackets = bytes[10..].iter().filter(|byte| b"([{".contains(byte)).count();
    if !bytes.starts_with(b"\x93NUMPY\x01") || bytes.len() > 1024 || brackets > 2 {
        refuse!("holds something other than a plain array of numbers; save it again with np.savez");
    }
    Ok(NpyHeader::from_reader(Cursor::new(bytes))?)
}
