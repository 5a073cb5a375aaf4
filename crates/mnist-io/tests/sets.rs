//! What a set can do, and which numbers are kept as bytes.

mod common;

use common::*;
use mnist_io::{Layout, MAX_TABLE_VALUES, Set, Targets, Values};

fn table(values: Vec<f64>, targets: Targets) -> Result<Set, mnist_io::Problem> {
    let layout = Layout::Table { columns: vec!["a".into(), "b".into()] };
    Set::new(layout, Values::Reals(values.into()), targets)
}

/// The usual images as CSV, with each pixel written by `cell`.
fn written_as(cell: fn(u8) -> String) -> Files {
    csv("label,<PIXELS>\n", cell, |_, label, pixels| format!("{label},{pixels}"))
}

fn unit(pixel: u8) -> f64 {
    f64::from(pixel) / 255.0
}

#[test]
fn rows_are_picked_by_place_or_by_class() {
    let labels = Targets::Labels(vec![7, 3, 7]);
    let set = table(vec![1.0, -2.0, 3.0, 4.5, 5.0, 6.0], labels).unwrap();
    assert_eq!((set.range(), set.classes(), set.image(0)), ((-2.0, 6.0), vec![3, 7], &[][..]));

    let picked = set.rows(&[2, 1]);
    assert_eq!((reals(&picked), picked.labels()), (&[5.0, 6.0, 3.0, 4.5][..], &[7, 3][..]));
    assert!(set.rows(&[]).is_empty() && images(2).image(2).is_empty());
    assert_eq!(set.clone().select(&[7], 9), set.rows(&[0, 2]));
    assert_eq!(set.clone().select(&[3, 7], 2), set.rows(&[0, 1]));
    assert_eq!(set.deskewed(), set);
}

#[test]
fn a_set_has_one_finite_row_for_each_target() {
    let refusal = |values, target| table(values, Targets::Values(vec![target])).unwrap_err();
    assert!(refusal(vec![1.0], 0.0).to_string().contains("1 values for 1 samples"));
    assert!(refusal(vec![1.0, f64::NAN], 0.0).to_string().contains("finite"));
    assert!(refusal(vec![1.0, 2.0], f64::INFINITY).to_string().contains("finite"));
}

#[test]
fn real_numbers_have_a_limit() {
    let layout = Layout::Table { columns: vec!["a".into(); 1000] };
    let rows = MAX_TABLE_VALUES / 1000 + 1;
    // Zeros that nobody reads take no memory.
    let (values, targets) = (vec![0.0; rows * 1000], vec![0.0; rows]);
    let result = Set::new(layout, Values::Reals(values.into()), Targets::Values(targets));
    assert!(result.err().unwrap().to_string().contains("limit of 100000000"));
}

#[test]
fn grey_levels_are_clamped_and_rounded() {
    let set = table(vec![-3.0, -1.0, 0.0, 0.5, 1.0, 9.0], Targets::Values(vec![0.0; 3])).unwrap();
    assert_eq!(bytes(&set.in_grey_levels(-1.0, 1.0)), [0, 0, 128, 191, 255, 255]);
}

#[test]
fn deskewing_stands_a_slanted_line_upright_and_leaves_a_blank() {
    let set = |column: fn(usize) -> usize, paper: f64, ink: f64| {
        let is_ink = |at: usize| at < 25 && at % 5 == column(at / 5);
        let pixels: Vec<_> = (0..50).map(|at| if is_ink(at) { ink } else { paper }).collect();
        let layout = Layout::Image { height: 5, width: 5 };
        Set::new(layout, Values::Reals(pixels.into()), Targets::Labels(vec![0, 1])).unwrap()
    };
    let in_bytes = |column| set(column, 0.0, 200.0).in_grey_levels(0.0, 255.0);
    assert_eq!(in_bytes(|row| 4 - row).deskewed(), in_bytes(|_| 2));
    assert_eq!(in_bytes(|_| 0).deskewed(), in_bytes(|_| 2));
    assert_eq!(set(|row| row, -1.0, 1.0).deskewed(), set(|_| 2, 0.0, 1.0).in_grey_levels(0.0, 1.0));
}

#[test]
fn images_divided_by_255_become_grey_levels_again() {
    let ways: [fn(u8) -> String; 6] = [
        |pixel| unit(pixel).to_string(),
        |pixel| (f32::from(pixel) / 255.0).to_string(),
        |pixel| format!("{:.18e}", f32::from(pixel) * (1.0 / 255.0)),
        |pixel| format!("{:.6e}", unit(pixel)),
        |pixel| format!("{:.3}", unit(pixel)),
        |pixel| format!("{:.4}", half::f16::from_f64(unit(pixel)).to_f64()),
    ];
    for cell in ways {
        let data = load(&written_as(cell)).unwrap();
        assert_is_the_images(&data, &cell(77));
        assert!(data.train.was_divided_by_255() && data.test.was_divided_by_255());
    }
    let black_and_white = load(&written_as(|pixel| (pixel / 128).to_string())).unwrap().train;
    assert_eq!(
        (black_and_white.range(), black_and_white.was_divided_by_255()),
        ((0.0, 255.0), true)
    );
}

#[test]
fn sixteen_levels_stay_as_they_are() {
    let set = load(&written_as(|pixel| (pixel % 17).to_string())).unwrap().train;
    let expected: Vec<u8> = bytes(&images(14)).iter().map(|pixel| pixel % 17).collect();
    assert_eq!((bytes(&set), set.was_divided_by_255()), (&expected[..], false));
}

#[test]
fn any_other_numbers_are_never_rounded() {
    let ways: [fn(u8) -> String; 6] = [
        |pixel| (unit(pixel) + 1e-5).to_string(),
        |pixel| (unit(pixel) * 1e-4).to_string(),
        |pixel| format!("{:.2}", unit(pixel)),
        |pixel| (f64::from(pixel % 17) / 16.0).to_string(),
        |pixel| (f64::from(pixel) + 0.0005).to_string(),
        |pixel| (u32::from(pixel) * 257).to_string(),
    ];
    for cell in ways {
        let set = load(&written_as(cell)).unwrap().train;
        let expected: Vec<f64> =
            bytes(&images(14)).iter().map(|&pixel| cell(pixel).parse().unwrap()).collect();
        assert_eq!((set.layout(), reals(&set)), (images(1).layout(), &expected[..]));
    }
    let like_usps = load(&array("minus-one-to-one")).unwrap().train;
    let expected: Vec<f64> =
        bytes(&images(14)).iter().map(|&p| f64::from(p) / 128.0 - 1.0).collect();
    assert_eq!((like_usps.layout(), reals(&like_usps)), (images(1).layout(), &expected[..]));
}

#[test]
fn one_real_number_in_the_test_set_makes_both_sets_real() {
    let mut files = written_as(|pixel| unit(pixel).to_string());
    files[1] = edited(files.clone(), |text| text.replacen("\n2,0,", "\n2,0.5,", 1)).remove(1);
    let data = load(&files).unwrap();
    let expected: Vec<f64> = bytes(&images(14)).iter().map(|&pixel| unit(pixel)).collect();
    assert_eq!((reals(&data.train), reals(&data.test)[0]), (&expected[..], 0.5));
}

#[test]
fn images_on_two_scales_are_refused() {
    let scales: [fn(u8) -> String; 4] = [
        |pixel| pixel.to_string(),
        |pixel| (pixel / 16).to_string(),
        |pixel| unit(pixel).to_string(),
        |pixel| (unit(pixel) * 2.0 - 1.2).to_string(),
    ];
    for (i, train) in scales.into_iter().enumerate() {
        for (j, test) in scales.into_iter().enumerate() {
            let result = load(&with(written_as(train), 1, written_as(test).remove(1).1));
            if i == j {
                assert_eq!(result.unwrap().test.len(), 4);
            } else {
                assert_refused(result, "one scale");
            }
        }
    }
}
