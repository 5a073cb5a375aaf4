//! Every kernel against its plain twin, with every set of instructions that this processor has.

use linkernels::{Batch, Instructions, LANES, Lanes, Matrix, Real, Weights, exp, ln, plain};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[derive(Debug)]
struct Case {
    height: usize,
    width: usize,
    images: Vec<u8>,
    rows: Vec<u32>,
    outputs: usize,
}

impl Case {
    fn matrix(&self, instructions: Instructions) -> Matrix {
        let matrix =
            Matrix::new(&self.images, self.height, self.width).unwrap().using(instructions);
        if self.height.is_multiple_of(2) { matrix.for_one_output() } else { matrix }
    }

    fn batch(&self) -> Vec<&[u8]> {
        let images: Vec<_> = self.images.chunks(self.height * self.width).collect();
        self.rows.iter().map(|&row| images[row as usize]).collect()
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let batch_len = prop_oneof![1..20usize, 100..300usize, 1000..2600usize];
    let width = prop_oneof![1..14usize, Just(8), Just(12), Just(92)];
    (1..14usize, width, 1..30u32, batch_len, prop_oneof![Just(1), 2..24usize], 1..40u32)
        .prop_flat_map(|(height, width, count, batch_len, outputs, blanks)| {
            let pixel = prop_oneof![blanks => Just(0u8), 1 => any::<u8>(), 1 => Just(255)];
            let images = prop::collection::vec(pixel, height * width * count as usize);
            (images, prop::collection::vec(0..count, batch_len))
                .prop_map(move |(images, rows)| Case { height, width, images, rows, outputs })
        })
}

fn table(rows: usize, columns: usize) -> Vec<Vec<f64>> {
    (0..rows).map(|i| (0..columns).map(|j| ((i * 31 + j * 7) as f64).sin()).collect()).collect()
}

fn products_match<T: Real>(case: &Case, instructions: Instructions, precision: f64) {
    let (matrix, x, k) = (case.matrix(instructions), case.batch(), case.outputs);
    let mut w = table(k, matrix.columns());
    let mut weights = Weights::<T>::from_fn(&matrix, k, |output, pixel| w[output][pixel]);
    let mut lanes = vec![Lanes::ZERO; x.len().div_ceil(LANES) * k];

    let bias = &table(1, k)[0];
    matrix.scores(Batch::new(&case.rows), &weights, 1.0, bias, &mut lanes);
    let c = table(x.len(), k);
    for (i, scores) in plain::scores(&x, &w, bias).iter().enumerate() {
        for (output, score) in scores.iter().enumerate() {
            let lane = &mut lanes[i / LANES * k + output].0[i % LANES];
            assert!((*lane - score).abs() <= precision * 255.0 * 20.0, "{instructions:?}");
            *lane = c[i][output];
        }
    }

    matrix.add_rows(Batch::new(&case.rows), &lanes, -0.001, &mut weights);
    let (mut terms, quarters) = (weights.clone(), Weights::from_fn(&matrix, 1, |_, _| 0.25));
    weights.scale(0.25);
    weights.absorb(&mut terms, &quarters);
    assert!(terms.to_vec().iter().all(|&term| term == 0.0));
    plain::add_rows(&x, &c, -0.001, &mut w);
    for (index, weight) in weights.to_vec().iter().enumerate() {
        let expected = 0.5 * w[index % k][index / k];
        assert!((weight - expected).abs() <= precision * 100.0, "{instructions:?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn scores_and_updates_match(case in cases()) {
        for instructions in Instructions::available() {
            products_match::<f32>(&case, instructions, 1e-6);
            products_match::<f64>(&case, instructions, 1e-14);
        }
    }

    #[test]
    fn gram_is_exact(case in cases()) {
        // Weights of 0 and 1 keep every sum whole, so equality is the right test.
        let d: Vec<f32> = (0..case.rows.len()).map(|i| f32::from(i % 9 != 3)).collect();
        let expected = plain::gram(&case.batch(), &d, case.height * case.width).concat();
        let rows: Vec<_> = case.rows.iter().copied().zip(d).collect();
        for instructions in Instructions::available() {
            prop_assert_eq!(&case.matrix(instructions).gram(&rows), &expected);
        }
    }

    #[test]
    fn gram_takes_fractions_as_weights(case in cases()) {
        let d: Vec<f32> = (0..case.rows.len()).map(|i| (i % 13) as f32 / 47.0).collect();
        let expected = plain::gram(&case.batch(), &d, case.height * case.width).concat();
        let rows: Vec<_> = case.rows.iter().copied().zip(d).collect();
        for instructions in Instructions::available() {
            for (entry, expected) in case.matrix(instructions).gram(&rows).iter().zip(&expected) {
                prop_assert!((entry - expected).abs() <= 2e-6 * expected);
            }
        }
    }
}

#[test]
fn gram_is_exact_for_many_white_images() {
    let rows: Vec<_> = (0..5001).map(|row| (row, 1.0)).collect();
    assert_eq!(
        Matrix::new(&[255; 5001 * 4], 2, 2).unwrap().gram(&rows),
        [5001.0 * 255.0 * 255.0; 16]
    );
}

#[test]
fn exp_and_ln_match_the_standard_library() {
    for instructions in Instructions::available() {
        for step in -7000..7000 {
            let x = Lanes(std::array::from_fn(|lane| f64::from(step) / 10.0 + lane as f64 / 81.0));
            let (ours, back) = instructions.run(|| (x.map(exp), x.map(f64::exp).map(ln)));
            for lane in 0..LANES {
                assert!((ours.0[lane] / x.0[lane].exp() - 1.0).abs() < 1e-12);
                assert!((back.0[lane] - x.0[lane].exp().ln()).abs() <= 1e-12 * x.0[lane].abs());
            }
        }
    }
    assert!(exp(f64::NAN).is_nan() && ln(f64::NAN).is_nan());
    assert_eq!((exp(0.0), ln(1.0)), (1.0, 0.0));
    assert!(exp(f64::MAX).is_finite() && exp(f64::MIN) > 0.0);
}

#[test]
fn dot_and_axpy_match_their_formulas_at_every_length() {
    for len in 0..40 {
        let [mut w, x] = <[Vec<f64>; 2]>::try_from(table(2, len)).unwrap();
        let product: f64 = w.iter().zip(&x).map(|(w, x)| w * x).sum();
        assert!((linkernels::dot(&w, &x) - product).abs() < 1e-12);
        let sum: Vec<_> = w.iter().zip(&x).map(|(w, x)| w + 3.0 * x).collect();
        linkernels::axpy(&mut w, 3.0, &x);
        assert_eq!(w, sum);
    }
}
