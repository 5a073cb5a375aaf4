//! What `predict` makes of people's pictures: which it refuses, and what it takes for ink.

use image::{GrayImage, Luma, imageops};
use serde_json::json;
use testkit::Bench;

const PAPER: u8 = 225;
const PEN: u8 = 30;
const SIDE: u32 = 300;

/// The corners of each stroke, in a box of 100 × 100.
type Strokes = &'static [&'static [(f32, f32)]];

const ONE: Strokes = &[&[(55.0, 0.0), (45.0, 100.0)]];
const ONE_ON_A_BASE: Strokes =
    &[&[(30.0, 20.0), (50.0, 0.0), (50.0, 86.0)], &[(25.0, 100.0), (75.0, 100.0)]];
const OPEN_FOUR: Strokes =
    &[&[(25.0, 0.0), (15.0, 55.0), (55.0, 55.0)], &[(72.0, 0.0), (68.0, 100.0)]];
const FIVE_WITH_A_LOOSE_BAR: Strokes = &[
    &[(25.0, 10.0), (20.0, 45.0), (65.0, 50.0), (65.0, 90.0), (20.0, 100.0)],
    &[(42.0, 5.0), (85.0, 0.0)],
];
const CROSSED_SEVEN: Strokes =
    &[&[(15.0, 0.0), (80.0, 0.0), (40.0, 100.0)], &[(35.0, 50.0), (80.0, 50.0)]];

/// A model whose scores are the prepared image's pixels, four by four, so that we see what it saw.
fn labtool() -> Bench {
    let classes = Vec::from_iter(0..49);
    let mut weights = vec![vec![0.0; 784]; 49];
    for row in 0..28 {
        for column in 0..28 {
            weights[row / 4 * 7 + column / 4][row * 28 + column] = 1.0;
        }
    }
    let mut model: serde_json::Value =
        serde_json::from_str(include_str!("version-1/logistic-sgd/model.json")).unwrap();
    model["loss"] = json!("softmax");
    model["link"] = json!("softmax");
    model["class_names"] = classes.iter().map(i32::to_string).collect();
    model["classes"] = json!(classes);
    model["bias"] = json!(vec![0.0; 49]);
    model["weights"] = json!(weights);

    let tool = Bench::new(env!("CARGO_BIN_EXE_labtool"));
    tool.write("model.json", model.to_string());
    tool
}

fn seen(tool: &Bench, picture: &GrayImage) -> Vec<f64> {
    picture.save(tool.path("picture.png")).unwrap();
    let document = tool.json("predict model.json picture.png", 0);
    serde_json::from_value(document["predictions"][0]["scores"].clone()).unwrap()
}

/// The model must see the same ink in both, give or take a pixel's shift.
#[track_caller]
fn assert_seen_alike(tool: &Bench, picture: &GrayImage, plain: &GrayImage) {
    let (got, wanted) = (seen(tool, picture), seen(tool, plain));
    let difference: f64 = got.iter().zip(&wanted).map(|(a, b)| (a - b).abs()).sum();
    let share = difference / wanted.iter().sum::<f64>();
    assert!(share < 0.4, "{share:.2} of the ink differs");
}

fn assert_refused(tool: &Bench, picture: &GrayImage, cause: &str) {
    for name in ["picture.png", "picture.jpg"] {
        picture.save(tool.path(name)).unwrap();
        tool.assert_refuses(&format!("predict model.json {name}"), cause);
    }
}

fn blank() -> GrayImage {
    GrayImage::from_pixel(SIDE, SIDE, Luma([PAPER]))
}

fn draw_line(page: &mut GrayImage, from: (f32, f32), to: (f32, f32), width: f32, grey: u8) {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    for (x, y, pixel) in page.enumerate_pixels_mut() {
        let (x, y) = (x as f32 - from.0, y as f32 - from.1);
        let along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        let cover = (width / 2.0 + 0.5 - (x - along * dx).hypot(y - along * dy)).clamp(0.0, 1.0);
        pixel[0] = (f32::from(pixel[0]) * (1.0 - cover) + f32::from(grey) * cover) as u8;
    }
}

fn write_at(mut page: GrayImage, digit: Strokes, (left, top): (f32, f32)) -> GrayImage {
    for stroke in digit {
        for ends in stroke.array_windows::<2>() {
            let [from, to] = ends.map(|(x, y)| (left + x, top + y));
            draw_line(&mut page, from, to, 8.0, PEN);
        }
    }
    page
}

fn write(page: GrayImage, digit: Strokes) -> GrayImage {
    write_at(page, digit, (100.0, 100.0))
}

/// Lines that fall by `drop` pixels across the page.
fn rule(mut page: GrayImage, grey: u8, drop: f32) -> GrayImage {
    for y in (-20..330).step_by(37) {
        draw_line(&mut page, (0.0, y as f32), (SIDE as f32, y as f32 + drop), 2.0, grey);
    }
    page
}

/// Ruled paper with a margin, and squared paper: faint and dark, level and tilted.
fn printed_papers() -> Vec<GrayImage> {
    let mut papers = Vec::new();
    for (grey, drop) in [(170, 0.0), (170, 20.0), (60, 0.0), (60, -14.0)] {
        let mut ruled = rule(blank(), grey, drop);
        papers.push(rule(imageops::rotate90(&ruled), grey, drop));
        draw_line(&mut ruled, (45.0, 0.0), (45.0 - drop, SIDE as f32), 2.0, 110);
        papers.push(ruled);
    }
    papers
}

/// A page's edge, a desk's corner, a desk along one side, and a shadow.
fn surroundings() -> Vec<GrayImage> {
    let mut pages = vec![blank(); 4];
    draw_line(&mut pages[0], (40.0, -10.0), (10.0, 310.0), 9.0, 50);
    draw_line(&mut pages[1], (-50.0, 50.0), (50.0, -50.0), 90.0, 70);
    draw_line(&mut pages[2], (-50.0, 295.0), (350.0, 310.0), 60.0, 70);
    draw_line(&mut pages[3], (250.0, -100.0), (400.0, 400.0), 200.0, 140);
    pages
}

#[test]
fn a_picture_that_is_cut_short_is_an_error() {
    let tool = labtool();
    tool.write("cut.jpg", include_bytes!("pictures/truncated.jpg"));
    tool.assert_refuses("predict model.json cut.jpg", "cut short or damaged");

    tool.write("progressive.jpg", include_bytes!("pictures/progressive.jpg"));
    write(blank(), OPEN_FOUR).save(tool.path("baseline.jpg")).unwrap();
    write(blank(), OPEN_FOUR).save(tool.path("whole.png")).unwrap();
    for name in ["progressive.jpg", "baseline.jpg", "whole.png"] {
        let whole = std::fs::read(tool.path(name)).unwrap();
        for tenths in 1..10 {
            tool.write(name, &whole[..whole.len() * tenths / 10]);
            tool.assert_refuses(&format!("predict model.json {name}"), "cannot be read");
        }
    }
}

#[test]
fn what_a_phone_appends_to_a_jpeg_changes_nothing() {
    let (tool, whole) = (labtool(), include_bytes!("pictures/progressive.jpg").as_slice());
    tool.write("photo.jpg", whole);
    let plain = tool.json("predict model.json photo.jpg", 0);
    for trailer in [&[0; 100], &whole[..700], b"\0\0\0\x18ftypmp42".as_slice()] {
        tool.write("photo.jpg", [whole, trailer].concat());
        assert_eq!(tool.json("predict model.json photo.jpg", 0), plain);
    }
}

#[test]
fn several_digits_are_an_error() {
    let tool = labtool();
    tool.write("row.png", include_bytes!("pictures/four-digits.png"));
    tool.assert_refuses("predict model.json row.png", "one digit per picture");

    for (first, second, place) in [
        (ONE, ONE, (110.0, 30.0)),
        (OPEN_FOUR, CROSSED_SEVEN, (130.0, 35.0)),
        (CROSSED_SEVEN, FIVE_WITH_A_LOOSE_BAR, (50.0, 160.0)),
    ] {
        for paper in [blank(), rule(blank(), 170, 10.0)] {
            let page = write_at(write_at(paper, first, (50.0, 30.0)), second, place);
            assert_refused(&tool, &page, "one digit per picture");
        }
    }
}

#[test]
fn a_digit_of_several_strokes_is_one_digit_however_tightly_it_is_cropped() {
    let tool = labtool();
    for (digit, left, right) in [
        (ONE, 142, 158),
        (ONE_ON_A_BASE, 122, 178),
        (OPEN_FOUR, 112, 175),
        (FIVE_WITH_A_LOOSE_BAR, 117, 188),
        (CROSSED_SEVEN, 112, 183),
    ] {
        let page = write(blank(), digit);
        let cropped = imageops::crop_imm(&page, left, 97, right - left + 1, 107).to_image();
        assert_seen_alike(&tool, &cropped, &page);
    }
}

#[test]
fn paper_without_writing_is_blank() {
    let tool = labtool();
    for page in printed_papers().iter().chain(&surroundings()) {
        assert_refused(&tool, page, "is blank");
    }
}

#[test]
fn printed_lines_are_not_ink() {
    let tool = labtool();
    for page in printed_papers() {
        assert_seen_alike(&tool, &write(page, CROSSED_SEVEN), &write(blank(), CROSSED_SEVEN));
    }
}

#[test]
fn what_runs_off_the_picture_is_not_ink() {
    let tool = labtool();
    for page in surroundings() {
        assert_seen_alike(&tool, &write(page, OPEN_FOUR), &write(blank(), OPEN_FOUR));
    }

    let page = image::load_from_memory(include_bytes!("pictures/page-edge.png")).unwrap();
    let one_alone = page.crop_imm(100, 0, 220, 240);
    assert_seen_alike(&tool, &page.to_luma8(), &one_alone.to_luma8());
}
