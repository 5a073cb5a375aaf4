//! Tables of real numbers: their columns, their targets and their test files.

mod common;

use std::collections::BTreeMap;
use std::path::Path;

use common::*;
use mnist_io::{Dataset, Error, Known, Layout, Options, Set, Split, Targets, Task};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SPECIES: [&str; 3] = ["virginica", "setosa", "iris versicolor"];

/// A table of `rows` flowers. In `line`, `<I>` is the row's number, `<X>` its two features, `<N>`
/// the number of its species, `<S>` the name, and `<H>` the number in one-hot form.
fn flowers(header: &str, line: &str, rows: usize) -> String {
    let mut text = format!("{header}\n");
    for row in 0..rows {
        let (species, [length, width]) = (row % 3, features(row));
        text += &line
            .replace("<I>", &row.to_string())
            .replace("<X>", &format!("{length:?},{width:?}"))
            .replace("<N>", &(2 - species).to_string())
            .replace("<S>", SPECIES[species])
            .replace("<H>", ["0,0,1", "0,1,0", "1,0,0"][species]);
        text += "\n";
    }
    text
}

fn features(row: usize) -> [f64; 2] {
    [4.25 + (row * 7 % 11) as f64 / 10.0, -0.5 - (row % 5) as f64 * 300.0]
}

fn names(columns: &[&str]) -> Layout {
    Layout::Table { columns: columns.iter().map(|name| name.to_string()).collect() }
}

fn regression() -> Options {
    Options { task: Task::Regression, ..Options::default() }
}

fn read(text: &str, options: &Options) -> Result<Dataset, Error> {
    Dataset::load(&folder_of(&file("data.csv", text)).path().join("data.csv"), options)
}

fn read_pair(train: &str, test: &str, options: &Options) -> Result<Dataset, Error> {
    let files = [file("train.csv", train), file("test.csv", test)].concat();
    Dataset::load(folder_of(&files).path(), options)
}

fn read_unlabelled(text: &str, layout: &Layout) -> Result<Set, Error> {
    Set::load_unlabelled(&folder_of(&file("rows.csv", text)).path().join("rows.csv"), layout)
}

#[test]
fn the_label_is_found_wherever_it_is() {
    let (named, last) = (["length", "width"], "the last column");
    for (header, line, columns, label_column) in [
        ("length,width,species", "<X>,<S>", named, "\"species\""),
        ("species,length,width", "\"<S>\",<X>", named, "\"species\""),
        (",length,width,target", "<I>,<X>,<N>", named, "\"target\""),
        ("No,Class,length,width", "<I>,<S>,<X>", named, "\"Class\""),
        ("length,width,kind,n", "<X>,<N>,<I>", named, "\"kind\""),
        ("#,length,width,kind", "<I>,<X>,<N>", named, "\"kind\""),
        ("PlantId,length,width,kind", "7<I>3,<X>,<N>", named, "\"kind\""),
        ("length,width,y0,y1,y2", "<X>,<H>", named, "the one-hot columns 3 to 5"),
        ("Flowers\nlength,width,label\ncm,cm,-", "<X>,<N>", named, "\"label\""),
        ("x,y,label", "<X>,<N>", ["x", "y"], "\"label\""),
        ("0,1,0", "<X>,<N>", ["0", "1"], last),
        ("", "<X>,<S>", ["column 1", "column 2"], last),
        ("", "<I>,<N>,<X>", ["column 3", "column 4"], "column 2"),
    ] {
        let data = read(&flowers(header, line, 21), &Options::default())
            .unwrap_or_else(|error| panic!("{header} {line}: {error}"));
        assert_eq!(data.train.layout(), &names(&columns), "{header} {line}");
        assert_eq!(reals(&data.train), (0..18).flat_map(features).collect::<Vec<_>>());
        assert_eq!((data.test.labels(), data.split), (&[2, 1, 0][..], Split::LastSeventh));
        assert_eq!(data.label_column.as_deref(), Some(label_column));

        let sorted = if line.contains("<S>") { &SPECIES[..] } else { &[] };
        assert!(data.class_names.values().eq(sorted.iter().rev()), "{header} {line}");
    }
}

#[test]
fn a_long_file_keeps_its_order_and_its_line_numbers() {
    // Several megabytes, in which plain lines alternate with those that take the slow path.
    let rows = 200_000;
    let mut lines = vec!["length,width,species".to_owned()];
    for row in 0..rows {
        let (length, width, species) = (row as f64 + 0.5, features(row)[1], SPECIES[row % 3]);
        lines.push(match row % 1000 {
            7 => format!("{length},{width},\"{species}\""),
            8 => format!("{length}, {width},{species}\r\n\r\n# a note"),
            _ => format!("{length},{width},{species}"),
        });
    }
    let (text, test) = (lines.join("\r\n"), lines[..4].join("\r\n"));
    let train = read_pair(&text, &test, &Options::default()).unwrap().train;
    let expected = (0..rows).flat_map(|row| [row as f64 + 0.5, features(row)[1]]).collect();
    assert!(*train.values() == mnist_io::Values::Reals(std::sync::Arc::new(expected)));
    assert!(train.labels().iter().copied().eq((0..rows).map(|row| 2 - row as i32 % 3)));

    let error = read_pair(&format!("{text}\r\n1.5,2.5"), &test, &Options::default()).err().unwrap();
    let line = text.lines().count() + 1;
    assert!(error.to_string().contains(&format!("line {line}, column 3")), "{error}");
}

#[test]
fn when_both_ends_can_be_the_label_the_user_is_asked() {
    let text = flowers("legs,length,width,species", "<N>,<X>,<N>", 21);
    assert_refused(read(&text, &Options::default()), "(\"legs\") or column 4 (\"species\")");
    for (choice, first_feature) in [("first", "length"), ("last", "legs"), ("Species", "legs")] {
        let options = Options { label_column: Some(choice.into()), ..Options::default() };
        let Layout::Table { columns } = read(&text, &options).unwrap().train.layout().clone()
        else {
            panic!("three columns are a table")
        };
        assert_eq!(columns[0], first_feature);
    }
}

#[test]
fn a_table_is_bytes_only_if_its_numbers_are() {
    let values = |text| read(text, &regression()).unwrap().train;
    assert_eq!(
        bytes(&values("a,b,c,d,y\n0,1,1,0,0.5\n1,True,False,1,-3\n")),
        [0, 1, 1, 0, 1, 1, 0, 1]
    );
    assert_eq!(reals(&values("a,b,y\n0,0.2,1\n1,0.4,2\n")), [0.0, 0.2, 1.0, 0.4]);
    assert_eq!(reals(&values("a,b,y\n7,254.99998,1\n")), [7.0, 254.99998]);
}

#[test]
fn regression_takes_the_last_column_unless_one_is_named_and_splits_nothing_off() {
    for text in ["a,b,price\n5,1.5,0.25\n2,7,-4\n", "a,y,b\n5,0.25,1.5\n2,-4,7\n"] {
        let data = read(text, &regression()).unwrap();
        assert_eq!(reals(&data.train), [5.0, 1.5, 2.0, 7.0]);
        assert_eq!(data.train.targets(), &Targets::Values(vec![0.25, -4.0]));
        assert_eq!(
            (data.test.len(), data.test.layout(), data.split),
            (0, &names(&["a", "b"]), Split::None)
        );
    }
    let line = read("x,price\n1,2.5\n2,3.5\n3,4.5\n", &regression()).unwrap();
    assert_eq!(bytes(&line.train), [1, 2, 3]);

    let archive = Dataset::load(folder_of(&array("regression")).path(), &regression()).unwrap();
    assert_eq!(reals(&archive.train), [0.5, 1.0, -2.0, 300.0, 4.0, 5.0]);
    assert_eq!(
        (archive.train.layout(), archive.split),
        (&names(&["column 1", "column 2"]), Split::None)
    );
}

#[test]
fn an_accent_is_the_same_however_it_is_encoded() {
    let (joined, apart) = ("s\u{e9}tosa", "se\u{301}tosa");
    let table = flowers("length,width,species", "<X>,<S>", 21);
    let train = table.replacen("setosa", apart, 3).replace("setosa", joined);
    let data = read_pair(&train, &table.replace("setosa", apart), &Options::default()).unwrap();
    assert_eq!((data.class_names.len(), &data.class_names[&1][..]), (3, joined));
    assert_eq!(data.train.labels(), data.test.labels());
}

#[test]
fn a_test_file_follows_its_training_file() {
    let train = flowers("n,length,width,species", "<I>,<X>,<S>", 21);
    for test in [
        "n,length,width,species\n21,4,3,setosa\n22,5,2,a new one\n",
        ",species,width,length\n8,setosa,3,4\n5,a new one,2,5\n",
        "21,4,3,setosa\n22,5,2,a new one\n",
    ] {
        let data = read_pair(&train, test, &Options::default()).unwrap();
        assert_eq!(
            (reals(&data.test), data.test.labels()),
            (&[4.0, 3.0, 5.0, 2.0][..], &[2, 0][..])
        );
        assert_eq!(
            (&data.train.labels()[..3], data.train.layout()),
            (&[3, 2, 1][..], data.test.layout())
        );
        assert_eq!(data.class_names[&2], "setosa");
    }
    for (test, cause) in [
        ("length,height,species\n4,3,setosa\n", "test.csv: the header has no column \"width\""),
        ("length,width,age,species\n4,3,9,setosa\n", "column 3 (\"age\") is not in the training"),
        ("4,3\n", "has 2 columns, but the training file has 4"),
        ("length,width,species\n4,3,1\n", "none of the training labels"),
    ] {
        assert_refused(read_pair(&train, test, &Options::default()), cause);
    }
}

#[test]
fn text_labels_come_with_their_names_from_every_reader() {
    let names = BTreeMap::from([(0, "seven".to_owned()), (1, "two".to_owned())]);
    let folder = folder_of(&array("text-labels"));
    let (test, test_names) = Dataset::load_test(folder.path(), &Options::default()).unwrap();
    assert_eq!((test.labels(), &test_names), (&[1, 0, 1, 0][..], &names));

    let words = edited(kaggle(), |text| text.replace("\n2,", "\ntwo,").replace("\n7,", "\nseven,"));
    let data = load(&words).unwrap();
    assert_eq!((data.test, data.class_names), (test, names));
}

#[test]
fn bad_input_is_refused_by_file_line_and_column() {
    let good = flowers("length,width,species", "<X>,<S>", 21);
    let broken = |cell| good.replacen("-300.5", cell, 1);
    for (text, cause) in [
        ("cap,class\nflat,edible\n".into(), "has no rows of numbers: line 2, column 1 (\"cap\")"),
        (broken("wide"), "line 3, column 2 (\"width\") is \"wide\""),
        (broken(""), "line 3, column 2 (\"width\") is empty"),
        (broken("NaN"), "line 3, column 2 (\"width\") is \"NaN\""),
        (broken("-inf"), "line 3, column 2 (\"width\") is \"-inf\""),
        (good.replacen("4.25", "", 1), "line 2, column 1 (\"length\") is empty"),
        (good.replacen("setosa", "", 1), "line 3, column 3 (\"species\") is empty"),
        (good.replacen("setosa", "Setosa", 1), "line 3, column 3 (\"species\") is \"Setosa\", but"),
        (good.replacen("setosa", "ｓｅｔｏｓａ", 1), "line 3, column 3 (\"species\") is \"ｓｅ"),
        (good.replacen("setosa", "NA", 1), "line 3, column 3 (\"species\") is \"NA\""),
        (
            flowers("a,b,c,d,label", "<S>,<X>,<S>,<S>", 21),
            "line 2, column 4 (\"d\") is \"virginica\"",
        ),
        (flowers("length,width", "<X>", 21), "line 2, column 2 (\"width\") is -0.5, but labels"),
        (flowers("a,b,target", "<X>,<I>0", 99), "line 2, column 3 (\"target\") is 0, one of 99"),
        (
            flowers("a,b,label", "<X>,<I>", 300),
            "line 258, column 3 (\"label\") is 256, one class more",
        ),
        (
            flowers("a,b,label", "<X>,c<I>", 300),
            "line 258, column 3 (\"label\") is \"c256\", one class",
        ),
        (format!("{}1", "0.5,".repeat(20_000)), "has 20001 columns, and the limit is 16384"),
    ] {
        assert_refused(read(&text, &Options::default()), &format!("data.csv: {cause}"));
    }
    assert_refused(read(&good, &regression()), "line 2, column 3 (\"species\") is \"virginica\"");
}

#[test]
fn unlabelled_rows_are_matched_by_name_or_else_by_count() {
    let layout = names(&["length", "width"]);
    for text in [
        "length,width\n4.5,3\n5,2\n",
        "name,width,species,length,note\nAda,3,,4.5,a b\nBob,2,,5,\n",
        "4.5,3\n5,2\n",
        "1,4.5,3\n2,5,2\n",
    ] {
        let set = read_unlabelled(text, &layout).unwrap_or_else(|error| panic!("{text}{error}"));
        assert_eq!((reals(&set), set.labels()), (&[4.5, 3.0, 5.0, 2.0][..], &[0, 0][..]));
    }
    assert_refused(read_unlabelled("length,height\n1,2\n", &layout), "no column \"width\"");
    assert_refused(
        read_unlabelled("4.5,3,1\n5,2,0\n", &layout),
        "3 columns, but the model takes 2",
    );

    let unit: fn(u8) -> String = |pixel| (f64::from(pixel) / 255.0).to_string();
    for files in [kaggle(), csv("id,<PIXELS>\n", unit, |i, _, pixels| format!("t{i},{pixels}"))] {
        let set = read_unlabelled(str::from_utf8(&files[1].1).unwrap(), images(4).layout());
        assert_eq!(set.unwrap().values(), images(4).values());
    }
}

fn boston_file() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/boston.csv")
}

#[test]
fn boston_is_built_in() {
    let data = Dataset::boston();
    let first = [0.00632, 18.0, 2.31, 0.0, 0.538, 6.575, 65.2, 4.09, 1.0, 296.0, 15.3, 396.9, 4.98];
    assert_eq!((data.train.len(), &reals(&data.train)[..13]), (506, &first[..]));
    assert_eq!(data.train.rows(&[0, 505]).targets(), &Targets::Values(vec![24.0, 11.9]));
    assert_eq!((data.known, data.split), (Some(Known::Boston), Split::None));
    assert_eq!(data.label_column.as_deref(), Some("\"MEDV\""));

    let tested = Dataset::boston_tested_on(&boston_file(), &Options::default()).unwrap();
    assert_eq!((tested.test, tested.split), (data.train, Split::Given));
}

#[test]
fn a_table_on_another_scale_is_refused() {
    let boston = Dataset::boston().train;
    for factor in [1.0 / 255.0, 100.0] {
        let mut test = String::new();
        for row in reals(&boston).chunks(13).step_by(9) {
            test.extend(row.iter().map(|value| format!("{},", value * factor)));
            test += "20\n";
        }
        let folder = folder_of(&file("test.csv", test));
        assert_refused(Dataset::boston_tested_on(folder.path(), &regression()), "one scale");
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    /// Boston's rows are sorted by town, so a run of them is as unlike the rest as a test set gets.
    #[test]
    fn no_part_of_a_table_is_on_another_scale_than_the_rest(start in 0..400usize, count in 1..106usize) {
        let text = std::fs::read_to_string(boston_file()).unwrap();
        let mut train: Vec<&str> = text.lines().collect();
        let test: Vec<&str> = train.drain(1 + start..1 + start + count).collect();
        let data = read_pair(&train.join("\n"), &test.join("\n"), &regression())?;
        prop_assert_eq!((data.train.len(), data.test.len()), (506 - count, count));
    }

    #[test]
    fn every_finite_number_comes_back_exactly(
        rows in prop::collection::vec([prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL; 3], 1..9),
        (separator, point) in prop::sample::select(&[(",", "."), (";", ","), ("\t", ","), (" ", ".")][..]),
    ) {
        let mut text = String::from("a,b,c\n");
        for [a, b, c] in &rows {
            text += &format!("{a:e},{b:?},{c:e}\n");
        }
        let set = read(&text.replace(',', separator).replace('.', point), &regression())?.train;
        prop_assert_eq!(reals(&set), rows.iter().flat_map(|row| [row[0], row[1]]).collect::<Vec<_>>());
        prop_assert_eq!(set.targets(), &Targets::Values(rows.iter().map(|row| row[2]).collect()));
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_cells_give_a_sound_table_or_an_error(
        header in "((id|label|y|a|b|#|0|),){0,4}\n",
        [train, test] in ["(((0|1|1|2|0\\.5|-7|300|a|True|nan|),){1,4}\n){1,2}", "(((0|1|0\\.2|a|),){1,4}\n){1,3}"],
        label_column in prop::option::of("first|last|a|id"),
        task in prop::sample::select(&[Task::Classes, Task::Regression][..]),
    ) {
        let options = Options { test: None, label_column: label_column.as_deref().map(Into::into), task };
        let (train, test) = (header.clone() + &train.repeat(4), header + &test);
        if let Ok(Dataset { train, test, .. }) = read_pair(&train, &test, &options) {
            prop_assert!(!train.is_empty() && !test.is_empty() && train.layout() == test.layout());
        }
        if let Ok(set) = read_unlabelled(&test, &names(&["a", "b"])) {
            prop_assert_eq!(set.layout().len(), 2);
        }
    }
}
