//! A plotters backend that draws smoothly. Plotters' own bitmap backend leaves thick lines jagged and
//! spiked, and spaces letters unevenly; this one hands shapes to tiny-skia and letters to ab_glyph.

use std::convert::Infallible;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

/// Plotters counts in whole units, so it is given several to a pixel.
pub const UNITS: f32 = 8.0;
/// Plotters takes the size of a font to be this many ems.
pub const LINE_HEIGHT: f32 = 1.24;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

static FONTS: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
    [notosans::REGULAR_TTF, notosans::BOLD_TTF]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("a sound font"))
});

/// The glyphs of a line of text that starts at the origin, and its width. `size` is in pixels per em.
pub(crate) fn lay_out(text: &str, size: f32, bold: bool) -> (Vec<Glyph>, f32) {
    let font = &FONTS[usize::from(bold)];
    let font =
        font.as_scaled(size * font.height_unscaled() / font.units_per_em().unwrap_or(1000.0));
    let text = spelled(text);
    let mut x = 0.0;
    let place = |letter: char| {
        let glyph = Glyph {
            position: point(x, 0.0),
            ..font.scaled_glyph(if letter.is_control() { ' ' } else { letter })
        };
        x += font.h_advance(glyph.id);
        glyph
    };
    (text.chars().map(place).collect(), x)
}

/// The text, in Latin letters if the font lacks any of its own.
fn spelled(text: &str) -> String {
    let spell = |word: &str| {
        let has_all = word.chars().all(|letter| FONTS[0].glyph_id(letter).0 != 0);
        if has_all { word.to_owned() } else { deunicode::deunicode(word) }
    };
    text.split(' ').map(spell).collect::<Vec<_>>().join(" ")
}

pub struct Smooth<'a>(pub &'a mut Pixmap);

impl Smooth<'_> {
    fn paint(&mut self, path: Option<Path>, style: &impl BackendStyle, fill: bool) -> Drawn {
        let (BackendColor { rgb: (r, g, b), alpha }, Some(path)) = (style.color(), path) else {
            return Ok(());
        };
        let mut paint = Paint::default();
        paint.set_color_rgba8(r, g, b, (alpha * 255.0) as u8);
        if fill {
            self.0.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        } else {
            let width = style.stroke_width() as f32 / UNITS;
            let stroke = Stroke {
                width,
                line_cap: LineCap::Round,
                line_join: LineJoin::Round,
                ..Stroke::default()
            };
            self.0.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
        Ok(())
    }

    fn blend(&mut self, x: i32, y: i32, BackendColor { rgb: (r, g, b), alpha }: BackendColor) {
        let (width, height) = (self.0.width() as i32, self.0.height() as i32);
        if (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel = &mut self.0.data_mut()[4 * (y * width + x) as usize..];
            for (old, new) in pixel.iter_mut().zip([r, g, b]) {
                *old = (f64::from(*old) + alpha * (f64::from(new) - f64::from(*old)) + 0.5) as u8;
            }
        }
    }

    /// Fills the whole pixels from one corner up to the other, for crisp edges.
    fn fill_pixels(&mut self, from: BackendCoord, to: BackendCoord, color: BackendColor) -> Drawn {
        let pixel = |units: i32| (units as f32 / UNITS + 0.5) as i32;
        for y in pixel(from.1)..pixel(to.1) {
            (pixel(from.0)..pixel(to.0)).for_each(|x| self.blend(x, y, color));
        }
        Ok(())
    }
}

fn polyline(points: impl IntoIterator<Item = BackendCoord>) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (x, y) in points.into_iter().map(|(x, y)| (x as f32 / UNITS, y as f32 / UNITS)) {
        if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    path.finish()
}

impl DrawingBackend for Smooth<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.0.width() * UNITS as u32, self.0.height() * UNITS as u32)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, color: BackendColor) -> Drawn {
        self.fill_pixels((x, y), (x + UNITS as i32, y + UNITS as i32), color)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn {
        if fill {
            return self.fill_pixels(from, to, style.color());
        }
        [from, (to.0, from.1), to, (from.0, to.1), from]
            .array_windows()
            .try_for_each(|&[start, end]| self.draw_line(start, end, style))
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let (points, half): (Vec<_>, _) =
            (path.into_iter().collect(), style.stroke_width() as i32 / 2);
        match points[..] {
            // Rules and axes.
            [(x0, y0), (x1, y1)]
                if (x0 == x1 || y0 == y1) && style.stroke_width() == UNITS as u32 =>
            {
                self.fill_pixels(
                    (x0.min(x1) - half, y0.min(y1) - half),
                    (x0.max(x1) + half, y0.max(y1) + half),
                    style.color(),
                )
            }
            _ => self.paint(polyline(points), style, false),
        }
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        fill: bool,
    ) -> Drawn {
        self.paint(
            PathBuilder::from_circle(x as f32 / UNITS, y as f32 / UNITS, radius as f32 / UNITS),
            style,
            fill,
        )
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.paint(polyline(corners), style, true)
    }

    fn draw_text<T: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &T,
        (x, y): BackendCoord,
    ) -> Drawn {
        let (size, bold) =
            (style.size() as f32 / UNITS / LINE_HEIGHT, matches!(style.style(), FontStyle::Bold));
        let (glyphs, width) = lay_out(text, size, bold);
        let left = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -width / 2.0,
            HPos::Right => -width,
        };
        let baseline = match style.anchor().v_pos {
            VPos::Top => 0.9 * size,
            VPos::Center => 0.36 * size,
            VPos::Bottom => -0.25 * size,
        };
        let (x, y) = ((x as f32 / UNITS).round() as i32, (y as f32 / UNITS).round() as i32);
        let (turn, color): (FontTransform, _) = (style.transform(), style.color());
        for mut glyph in glyphs {
            glyph.position = point(glyph.position.x + left, baseline.round());
            let Some(outline) = FONTS[usize::from(bold)].outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|column, row, coverage| {
                let (dx, dy) =
                    turn.transform(corner.x as i32 + column as i32, corner.y as i32 + row as i32);
                self.blend(
                    x + dx,
                    y + dy,
                    BackendColor { alpha: coverage.min(1.0).into(), ..color },
                );
            });
        }
        Ok(())
    }

    fn estimate_text_size<T: BackendTextStyle>(
        &self,
        text: &str,
        style: &T,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok((lay_out(text, style.size() as f32 / LINE_HEIGHT, false).1 as u32, style.size() as u32))
    }
}

#[test]
fn the_font_has_every_symbol_that_we_draw() {
    for letter in "×±−–·…%σ½²≤≥".chars() {
        assert!(FONTS.iter().all(|font| font.glyph_id(letter).0 != 0), "{letter}");
    }
}

#[test]
fn no_name_is_drawn_as_boxes() {
    for name in ["王伟.csv", "محمد", "प्रिया", "Zoë Ярослава"] {
        assert!(lay_out(name, 12.0, false).0.iter().all(|glyph| glyph.id.0 != 0), "{name}");
    }
}
