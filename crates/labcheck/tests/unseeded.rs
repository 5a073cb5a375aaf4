//! Curves from a plain loop that shares no code, and no random numbers, with the replays.

use labcheck::{Checker, Exercise, Judgement, Settings, Submission, Verdict};
use linmodels::{History, Key, Logistic, Problem, Samples, Sgd};

const PIXELS: usize = 784;

/// Threes and eights, with the targets −1 and +1.
struct Digits {
    pixels: Vec<u8>,
    y: Vec<f64>,
}

impl Digits {
    fn of(set: &mnist_io::Set, count: usize) -> Self {
        let mnist_io::Values::Bytes(bytes) = set.values() else { panic!("MNIST is bytes") };
        let all = bytes.chunks(PIXELS).zip(set.labels());
        let wanted: Vec<_> = all.filter(|(_, label)| [3, 8].contains(*label)).take(count).collect();
        Self {
            pixels: wanted.iter().flat_map(|(image, _)| *image).copied().collect(),
            y: wanted.iter().map(|(_, label)| if **label == 8 { 1.0 } else { -1.0 }).collect(),
        }
    }

    fn samples(&self) -> Samples {
        let classes = self.y.iter().map(|&y| u8::from(y > 0.0)).collect();
        Samples::new(&self.pixels, (28, 28), classes, 2).unwrap()
    }

    /// The features of one sample, and a 1 for the bias.
    fn x(&self, row: usize) -> impl Iterator<Item = f64> {
        self.pixels[row * PIXELS..][..PIXELS]
            .iter()
            .map(|&pixel| f64::from(pixel) / 255.0)
            .chain([1.0])
    }

    fn margin(&self, row: usize, w: &[f64]) -> f64 {
        self.y[row] * self.x(row).zip(w).map(|(x, w)| x * w).sum::<f64>()
    }

    fn mean(&self, w: &[f64], of_margin: fn(f64) -> f64) -> f64 {
        (0..self.y.len()).map(|row| of_margin(self.margin(row, w))).sum::<f64>()
            / self.y.len() as f64
    }
}

/// Logistic regression at batch 25, for 15 epochs.
fn student(train: &Digits, test: &Digits, mut lr: f64, annealing: f64, mut state: u64) -> History {
    let (mut w, mut history) = (vec![0.0; PIXELS + 1], History::default());
    let mut order: Vec<_> = (0..train.y.len()).collect();
    for epoch in 1..=15 {
        order.sort_by_cached_key(|_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            state >> 33
        });
        for batch in order.chunks(25) {
            let pulls: Vec<_> = batch
                .iter()
                .map(|&row| train.y[row] / (1.0 + train.margin(row, &w).exp()))
                .collect();
            for (&row, pull) in batch.iter().zip(pulls) {
                w.iter_mut().zip(train.x(row)).for_each(|(w, x)| *w += lr * pull * x / 25.0);
            }
        }
        lr *= annealing;
        let is_right = |margin: f64| f64::from(margin > 0.0);
        history.push(Key::A, epoch, train.mean(&w, is_right));
        history.push(Key::B, epoch, test.mean(&w, is_right));
        history.push(Key::C, epoch, train.mean(&w, |margin| (-margin).exp().ln_1p()));
    }
    history
}

#[test]
fn a_verdict_says_what_the_curve_shows() {
    let mnist = mnist_io::Dataset::mnist();
    let (train, test) = (Digits::of(&mnist.train, 1500), Digits::of(&mnist.test, 1000));
    let samples = (train.samples(), test.samples());
    let exercise = Exercise {
        problem: Problem::new(&samples.0, &samples.1, &Logistic),
        loss: &Logistic,
        labels: (3.0, 8.0),
    };
    let handout = Settings { sgd: Sgd::new(0.02, 0.9, 25, 15), l2: 0.0 };
    let checker = Checker::new(exercise, vec![handout]).unwrap();
    let judge_file = |history, stated| -> Judgement {
        checker
            .judge(&Submission { history, stated, may_start_untrained: false, unread: vec![] })
            .unwrap()
    };
    let judge = |lr, annealing, state, stated| {
        judge_file(student(&train, &test, lr, annealing, state), stated)
    };

    for state in 1..4 {
        assert_eq!(judge(0.02, 0.9, state, Some(handout)).verdict, Verdict::Consistent);

        let own = judge(0.007, 0.96, state, None);
        let found = own.settings.unwrap().sgd;
        assert!(own.passes && own.verdict == Verdict::OtherSettings, "{}", own.message);
        assert!(
            (found.lr / found.batch_size as f64 / (0.007 / 25.0) - 1.0).abs() < 0.1,
            "{found:?}"
        );
        assert!(own.not_ruled_out.iter().map(|mistake| mistake.name).eq(["no-bias", "no-shuffle"]));

        // The early epochs are searched first, but the late ones count too.
        let mut history = student(&train, &test, 0.007, 0.96, state);
        history.series.get_mut(&Key::C).unwrap()[10..].iter_mut().for_each(|point| point.1 *= 1.2);
        assert!(!judge_file(history, None).passes);

        // Some save a point only now and then.
        let mut history = student(&train, &test, 0.05, 0.97, state);
        history.series.values_mut().for_each(|points| points.retain(|point| point.0 % 6 == 0));
        let found = judge_file(history, None).settings.unwrap().sgd;
        assert!(
            (found.lr / found.batch_size as f64 / (0.05 / 25.0) - 1.0).abs() < 0.3,
            "{found:?}"
        );

        // At a low rate seeds hardly differ, so any error in moving between settings shows.
        for lr in [0.0004, 0.0011, 0.0023] {
            let slow = judge(lr, 0.92, state, None);
            let habits: Vec<_> = slow.habits.iter().map(|habit| habit.name).collect();
            assert!(slow.passes && habits == ["other-generator"], "{lr}: {}", slow.message);
        }

        for (lr, annealing, mistake) in [(-0.02, 0.9, "flipped-sign"), (0.02, 1.0, "no-annealing")]
        {
            let wrong = judge(lr, annealing, state, Some(handout));
            assert!(
                !wrong.passes && wrong.mistakes.iter().map(|m| m.name).eq([mistake]),
                "{}",
                wrong.message
            );
        }
        let unstated = judge(0.02, 1.0, state, None);
        assert!(unstated.passes && unstated.mistakes.is_empty(), "{}", unstated.message);
    }
}
