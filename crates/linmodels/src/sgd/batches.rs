//! The order of the samples, draw for draw as NumPy's `RandomState` gives it.
//!
//! NumPy draws from 0..=m by masking a 32-bit output of MT19937 with the smallest 2ᵏ − 1 ≥ m, again
//! and again until the result is at most m. It has frozen this stream.

use rand::Rng;
use rand_mt::Mt;

use super::{Schedule, Sgd};

/// Samples that are drawn with replacement at one time, unless one batch is larger.
const MAX_DRAWS: usize = 1 << 16;

/// The samples of one epoch, or of some iterations.
pub(super) struct Leg {
    pub order: Vec<u32>,
    /// Epochs or iterations completed at its end.
    pub end: usize,
    /// Whether the whole sets are measured then.
    pub measured: bool,
}

/// Every leg of a run on `samples` samples.
pub(super) fn legs(sgd: Sgd, samples: u32) -> impl Iterator<Item = Leg> {
    let (mut rng, mut end) = (Mt::new(sgd.seed), 0);
    std::iter::from_fn(move || match sgd.schedule {
        _ if end == sgd.schedule.steps() => None,
        Schedule::Epochs { shuffle, .. } => {
            let mut order: Vec<u32> = (0..samples).collect();
            // The order within a batch changes nothing, so a batch of everything needs none.
            if shuffle && sgd.batch_size < order.len() {
                permute(&mut rng, &mut order);
            }
            end += 1;
            Some(Leg { order, end, measured: true })
        }
        Schedule::Iterations { count, eval_every } => {
            let due = (eval_every - end % eval_every).min(count - end);
            let steps = due.min(MAX_DRAWS.div_ceil(sgd.batch_size));
            let order = (0..steps * sgd.batch_size).map(|_| draw(&mut rng, samples - 1)).collect();
            end += steps;
            Some(Leg { order, end, measured: steps == due })
        }
    })
}

fn mask(largest: u32) -> u32 {
    u32::MAX >> largest.leading_zeros()
}

fn draw(rng: &mut impl Rng, largest: u32) -> u32 {
    if largest == 0 {
        return 0;
    }
    loop {
        let value = rng.next_u32() & mask(largest);
        if value <= largest {
            return value;
        }
    }
}

/// Swaps each i, from the last down to 1, with a draw from 0..=i.
fn permute(rng: &mut impl Rng, order: &mut [u32]) {
    let mut i = order.len() as u32 - 1;
    while i > 0 {
        let mask = mask(i);
        while i > mask / 2 {
            // A rejected draw swaps i with itself: a branch on it would be unpredictable.
            let value = rng.next_u32() & mask;
            order.swap(i as usize, value.min(i) as usize);
            i -= u32::from(value <= i);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_leg(schedule: Schedule, batch_size: usize, samples: u32) -> Vec<u32> {
        let sgd = Sgd { schedule, ..Sgd::new(1.0, 1.0, batch_size, 1) };
        legs(sgd, samples).next().unwrap().order
    }

    #[test]
    fn seed_0_draws_what_numpy_draws() {
        let epoch = Schedule::Epochs { count: 1, annealing: 1.0, shuffle: true };
        let iteration = Schedule::Iterations { count: 1, eval_every: 1 };
        assert_eq!(first_leg(epoch, 1, 10), [2, 8, 4, 9, 1, 6, 7, 3, 0, 5]);
        assert_eq!(first_leg(iteration, 5, 60_000), [2732, 43567, 42613, 52416, 45891]);
        assert_eq!(first_leg(iteration, 2, 1), [0, 0]);
    }

    #[test]
    fn permuting_is_one_draw_per_place() {
        for len in 1..200 {
            let (mut quick, mut plain) = (Mt::new(len), Mt::new(len));
            let (mut order, mut expected): (Vec<_>, Vec<_>) = (0..len).map(|i| (i, i)).unzip();
            permute(&mut quick, &mut order);
            (1..len).rev().for_each(|i| expected.swap(i as usize, draw(&mut plain, i) as usize));
            assert_eq!((order, quick), (expected, plain));
        }
    }
}
