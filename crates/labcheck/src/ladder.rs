//! Fitting the settings.
//!
//! A stable curve depends on the rate and the batch size almost only through their ratio. So we replay
//! a ladder of ratios and annealing rates at one batch size, and interpolate between its rungs. Only
//! the rungs that a search comes near are ever run.

use std::cell::RefCell;

use linmodels::Error;

use crate::conventions::Translation;
use crate::gap::{Goal, Levels};
use crate::recipe::Recipe;
use crate::replays::Replays;

const ANNEALINGS: [f64; 7] = [1.0, 0.975, 0.94, 0.89, 0.81, 0.68, 0.45];
/// Small enough to be stable wherever a student's batches are, and large enough to be fast.
const BATCH_SIZE: usize = 16;
/// How many doublings below and above the handout's ratio are searched.
const DOUBLINGS: (f64, f64) = (-10.0, 10.0);
/// How often a search halves its step. A smooth curve shows its ratio to a few parts in a thousand.
const HALVINGS: i32 = 9;
/// Epochs that show roughly what the ratio is.
const FIRST_EPOCHS: usize = 3;
/// The most readings that get a search of their own, and how much larger their first gaps may be.
const STARTS: usize = 2;
const RIVAL: f64 = 1.5;

/// A place on the ladder: doublings of the handout's ratio, and a place among [`ANNEALINGS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place(f64, f64);

impl Place {
    /// The nearest place that other files may share.
    pub fn snapped(self) -> Self {
        Self((2.0 * self.0).round() / 2.0, (2.0 * self.1).round() / 2.0)
    }

    pub fn is_near(self, other: Self) -> bool {
        (self.0 - other.0).abs() <= 0.6 && (self.1 - other.1).abs() <= 1.0
    }

    fn moved(self, (across, down): (f64, f64)) -> Self {
        let last = (ANNEALINGS.len() - 1) as f64;
        Self((self.0 + across).clamp(DOUBLINGS.0, DOUBLINGS.1), (self.1 + down).clamp(0.0, last))
    }

    /// The rungs around it, each with its weight.
    fn corners(self) -> Vec<(Self, f64)> {
        let ends =
            |at: f64| [(at.floor(), 1.0 - (at - at.floor())), (at.floor() + 1.0, at - at.floor())];
        let all = ends(self.0)
            .into_iter()
            .flat_map(|x| ends(self.1).map(|y| (Self(x.0, y.0), x.1 * y.1)));
        all.filter(|corner| corner.1 > 0.0).collect()
    }
}

pub struct Ladder<'a> {
    replays: &'a Replays<'a>,
    handout: Recipe,
    epochs: usize,
    /// The rungs that have been run.
    rungs: RefCell<Vec<(Place, Levels)>>,
}

impl<'a> Ladder<'a> {
    pub fn new(replays: &'a Replays<'a>, handout: Recipe, epochs: usize) -> Self {
        Self { replays, handout, epochs, rungs: RefCell::default() }
    }

    /// The handout's recipe at this place, with batches of this size.
    pub fn recipe(&self, place: Place, batch_size: usize) -> Recipe {
        let (below, share) = (place.1.floor() as usize, place.1.fract());
        let annealing =
            (1.0 - share) * ANNEALINGS[below] + share * ANNEALINGS[place.1.ceil() as usize];
        self.handout.at(self.handout.lr_per_sample() * place.0.exp2(), annealing, batch_size)
    }

    /// Where the first epochs say that a search should start, and the readings that it should use. A
    /// factor on C can pass for another rate, so the file as it stands gets a search of its own.
    pub fn starts(&self, file: &[Translation]) -> Result<Vec<(Place, Vec<Translation>)>, Error> {
        let short = Self::new(self.replays, self.handout, self.epochs.min(FIRST_EPOCHS));
        let doublings = (DOUBLINGS.0 as i32 + 1..DOUBLINGS.1 as i32).step_by(2);
        let places: Vec<_> = doublings.map(|doubling| Place(doubling.into(), 2.0)).collect();
        short.prepare(&places)?;
        let mut steps = Vec::new();
        for &[from, to] in places.array_windows() {
            let (low, high) = (short.levels(from)?, short.levels(to)?);
            for share in (0..16).map(|step| f64::from(step) / 16.0) {
                steps.push((
                    from.moved((2.0 * share, 0.0)),
                    Levels::default().plus(1.0 - share, &low).plus(share, &high),
                ));
            }
        }

        let mut starts = Vec::new();
        for reading in file {
            let goal = short.goal(reading);
            let gaps = steps.iter().map(|(place, levels)| (goal.gap(levels), *place));
            starts.extend(
                gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(gap, place)| (gap, place, reading)),
            );
        }
        let plain = starts[0];
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        starts.truncate(STARTS);
        starts.retain({
            let best = starts[0].0;
            move |start| start.0 <= best + RIVAL
        });
        if plain.0 <= starts[0].0 + 2.0 * RIVAL
            && starts.iter().all(|start| !start.2.habits.is_empty())
        {
            starts.push(plain);
        }
        Ok(starts
            .into_iter()
            .map(|(_, place, reading)| (place.snapped(), vec![reading.clone()]))
            .collect())
    }

    /// The place near `start` at which the ladder, plus `correction`, is closest to the file.
    pub fn search(
        &self,
        file: &[Translation],
        start: Place,
        correction: &Levels,
    ) -> Result<Place, Error> {
        let goals: Vec<_> = file.iter().map(|reading| self.goal(reading)).collect();
        let gap_at = |place: Place| {
            let levels = self.levels(place)?.plus(1.0, correction);
            Ok(goals.iter().map(|goal| goal.gap(&levels)).fold(f64::INFINITY, f64::min))
        };
        let (mut place, mut gap) = (start, gap_at(start)?);
        for size in (1..=HALVINGS).map(|halvings| 0.5f64.powi(halvings)) {
            // A higher rate and faster annealing nearly cancel, so the valley runs along the diagonal.
            let moves = [(1.0, 0.0), (0.0, 1.0), (0.5, 1.0), (1.0, 1.0)]
                .map(|(x, y)| [(size * x, size * y), (-size * x, -size * y)]);
            loop {
                let (before, neighbours) =
                    (gap, moves.as_flattened().iter().map(|&by| place.moved(by)));
                let neighbours: Vec<_> = neighbours.collect();
                self.prepare(&neighbours)?;
                for neighbour in neighbours {
                    let found = gap_at(neighbour)?;
                    if found < gap {
                        (place, gap) = (neighbour, found);
                    }
                }
                if gap >= before {
                    break;
                }
            }
        }
        Ok(place)
    }

    /// The curves at any place, from the rungs around it.
    pub fn levels(&self, place: Place) -> Result<Levels, Error> {
        self.prepare(&[place])?;
        let (rungs, mut levels) = (self.rungs.borrow(), Levels::default());
        for (corner, weight) in place.corners() {
            let rung = rungs.iter().find(|rung| rung.0 == corner).expect("it has been run");
            levels = levels.plus(weight, &rung.1);
        }
        Ok(levels)
    }

    /// Runs the missing rungs around these places side by side.
    fn prepare(&self, places: &[Place]) -> Result<(), Error> {
        let (mut rungs, mut missing) = (self.rungs.borrow_mut(), Vec::new());
        for (corner, _) in places.iter().flat_map(|place| place.corners()) {
            if !missing.contains(&corner) && rungs.iter().all(|rung| rung.0 != corner) {
                missing.push(corner);
            }
        }
        // A short last batch would only add noise.
        let recipe = |&place| Recipe { drops_last_batch: true, ..self.recipe(place, BATCH_SIZE) };
        let recipes: Vec<_> = missing.iter().map(recipe).collect();
        for (place, run) in missing.into_iter().zip(self.replays.of_each(&recipes, self.epochs)?) {
            rungs.push((place, Levels::of(&run, self.epochs)));
        }
        Ok(())
    }

    fn goal(&self, reading: &Translation) -> Goal {
        Goal::new(reading, self.epochs, &self.replays.exercise)
    }
}
