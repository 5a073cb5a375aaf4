//! The search for settings.
//!
//! A stable curve depends on the rate and the batch size almost only through their ratio. So we replay
//! a ladder of ratios and annealing rates at one batch size, and interpolate between its rungs. Only
//! the rungs that a search comes near are ever run.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use linmodels::Error;

use crate::conventions::Translation;
use crate::gap::{Goal, Levels};
use crate::observed::probe_epochs;
use crate::recipe::Recipe;
use crate::replays::Replays;

const ANNEALINGS: [f64; 7] = [1.0, 0.975, 0.94, 0.89, 0.81, 0.68, 0.45];
/// Small enough to be stable wherever a student's batches are, and large enough to be fast.
const BATCH_SIZE: usize = 16;
/// How many doublings below and above the handout's ratio are searched.
const DOUBLINGS: (f64, f64) = (-10.0, 10.0);
/// A search halves its step from 1/8 to 1/512 of a rung. A longer step would run rungs that are
/// seldom needed, and a smooth curve shows its ratio to a few parts in a thousand.
const HALVINGS: RangeInclusive<i32> = 3..=9;
/// How far the ladder is extrapolated before another rung is run: just over a search's first step.
const OVERHANG: f64 = 0.15;
/// Epochs that show roughly what the settings are.
const FIRST_EPOCHS: usize = 5;
/// The most readings that get a search of their own, and how much larger their first gaps may be.
const STARTS: usize = 2;
const RIVAL: f64 = 1.5;
/// How much larger their gaps may be after that search, if they are to be followed to the last epoch.
const CLOSE_RIVAL: f64 = 0.3;

/// A place on the ladder: doublings of the handout's ratio, and a place among [`ANNEALINGS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place(f64, f64);

impl Place {
    /// The nearest place that other files may share.
    pub fn snapped(self) -> Self {
        Self((2.0 * self.0).round() / 2.0, (2.0 * self.1).round() / 2.0)
    }

    pub fn without_annealing(self) -> Self {
        Self(self.0, 0.0)
    }

    fn moved(self, (across, down): (f64, f64)) -> Self {
        let last = (ANNEALINGS.len() - 1) as f64;
        Self((self.0 + across).clamp(DOUBLINGS.0, DOUBLINGS.1), (self.1 + down).clamp(0.0, last))
    }

    /// The rungs around `near`, each with its weight at this place.
    fn corners(self, near: Self) -> Vec<(Self, f64)> {
        let ends = |at: f64, near: f64| {
            let below = near.floor();
            [(below, 1.0 - (at - below)), (below + 1.0, at - below)]
        };
        let all = ends(self.0, near.0)
            .into_iter()
            .flat_map(|x| ends(self.1, near.1).map(|y| (Self(x.0, y.0), x.1 * y.1)));
        all.filter(|corner| corner.1 != 0.0).collect()
    }
}

/// What real replays at one place show beyond the ladder. It holds only near that place.
pub struct Anchor {
    pub place: Place,
    pub correction: Levels,
    /// Whether a search may change the annealing rate.
    pub anneals: bool,
}

impl Anchor {
    fn holds_at(&self, place: Place) -> bool {
        let down = if self.anneals { 1.0 } else { 0.0 };
        (place.0 - self.place.0).abs() <= 0.6 && (place.1 - self.place.1).abs() <= down
    }
}

/// Where a search may start, with one reading of the file.
#[derive(Clone, Copy)]
struct Start<'a> {
    gap: f64,
    place: Place,
    reading: &'a Translation,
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

    /// Where the first epochs say that a search should start, and with which reading, the best first.
    pub fn starts(&self, file: &[Translation]) -> Result<Vec<(Place, Translation)>, Error> {
        // A file may have a point only for every tenth epoch.
        let epochs = FIRST_EPOCHS.max(probe_epochs(&file[0].curves)).min(self.epochs);
        let short = Self::new(self.replays, self.handout, epochs);
        let mut starts = promising(short.scan(file)?);
        for Start { gap, place, reading } in &mut starts {
            // Between two annealing rates, the first steps need the rungs of those two only.
            *place = short.search(std::slice::from_ref(reading), place.moved((0.0, -0.2)), None)?;
            *gap = short.goal(reading).gap(&short.levels(*place)?);
        }
        starts.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        let limit = starts[0].gap + CLOSE_RIVAL;
        starts.retain(|start| start.gap <= limit);
        Ok(starts.into_iter().map(|start| (start.place, start.reading.clone())).collect())
    }

    /// The best ratio for each reading, from every other rung at one annealing rate.
    fn scan<'f>(&self, file: &'f [Translation]) -> Result<Vec<Start<'f>>, Error> {
        let doublings = (DOUBLINGS.0 as i32 + 1..DOUBLINGS.1 as i32).step_by(2);
        let places: Vec<_> = doublings.map(|doubling| Place(doubling.into(), 2.0)).collect();
        self.prepare(&places)?;
        let mut steps = Vec::new();
        for &[from, to] in places.array_windows() {
            let (low, high) = (self.levels(from)?, self.levels(to)?);
            for share in (0..16).map(|step| f64::from(step) / 16.0) {
                let levels = Levels::default().plus(1.0 - share, &low).plus(share, &high);
                steps.push((from.moved((2.0 * share, 0.0)), levels));
            }
        }

        let mut starts = Vec::new();
        for reading in file {
            let goal = self.goal(reading);
            let all = steps.iter().map(|(place, levels)| Start {
                gap: goal.gap(levels),
                place: *place,
                reading,
            });
            starts.extend(all.min_by(|a, b| a.gap.total_cmp(&b.gap)));
        }
        Ok(starts)
    }

    /// The place, downhill from `start`, at which the ladder is closest to any of the file's readings.
    pub fn search(
        &self,
        file: &[Translation],
        start: Place,
        anchor: Option<&Anchor>,
    ) -> Result<Place, Error> {
        let goals: Vec<_> = file.iter().map(|reading| self.goal(reading)).collect();
        let gap_at = |place: Place| {
            let mut levels = self.levels(place)?;
            if let Some(anchor) = anchor {
                levels = levels.plus(1.0, &anchor.correction);
            }
            Ok(goals.iter().map(|goal| goal.gap(&levels)).fold(f64::INFINITY, f64::min))
        };
        let (mut place, mut gap) = (start, gap_at(start)?);
        for size in HALVINGS.map(|halvings| 0.5f64.powi(halvings)) {
            // A higher rate and faster annealing nearly cancel, so the valley runs along the diagonal.
            let moves = [(1.0, 0.0), (0.0, 1.0), (0.5, 1.0), (1.0, 1.0)]
                .map(|(x, y)| [(size * x, size * y), (-size * x, -size * y)]);
            loop {
                let before = gap;
                let mut neighbours: Vec<_> =
                    moves.as_flattened().iter().map(|&by| place.moved(by)).collect();
                neighbours.retain(|&place| anchor.is_none_or(|anchor| anchor.holds_at(place)));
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
        for (corner, weight) in self.corners(place) {
            let rung = rungs.iter().find(|rung| rung.0 == corner).expect("it has been run");
            levels = levels.plus(weight, &rung.1);
        }
        Ok(levels)
    }

    /// The rungs that give the curves at a place. Just outside those that have been run, they still do.
    fn corners(&self, place: Place) -> Vec<(Place, f64)> {
        let steps = [0.0, -OVERHANG, OVERHANG];
        let nearby = steps.into_iter().flat_map(|x| steps.map(|y| place.moved((x, y))));
        let mut choices = nearby.map(|near| place.corners(near));
        let known = choices.find(|corners| corners.iter().all(|corner| self.has(corner.0)));
        known.unwrap_or_else(|| place.corners(place))
    }

    fn has(&self, place: Place) -> bool {
        self.rungs.borrow().iter().any(|rung| rung.0 == place)
    }

    /// Runs the missing rungs around these places side by side.
    fn prepare(&self, places: &[Place]) -> Result<(), Error> {
        let mut missing = Vec::new();
        for (corner, _) in places.iter().flat_map(|&place| self.corners(place)) {
            if !missing.contains(&corner) && !self.has(corner) {
                missing.push(corner);
            }
        }
        // A short last batch would only add noise.
        let recipe = |&place| Recipe { drops_last_batch: true, ..self.recipe(place, BATCH_SIZE) };
        let recipes: Vec<_> = missing.iter().map(recipe).collect();
        for (place, run) in missing.into_iter().zip(self.replays.of_each(&recipes, self.epochs)?) {
            self.rungs.borrow_mut().push((place, Levels::of(&run, self.epochs)));
        }
        Ok(())
    }

    fn goal(&self, reading: &Translation) -> Goal {
        Goal::new(reading, self.epochs, &self.replays.exercise)
    }
}

/// The best few starts. A factor on C can pass for another rate, so the file as it stands, which
/// comes first, is kept unless it is far worse.
fn promising(mut starts: Vec<Start>) -> Vec<Start> {
    let plain = starts[0];
    starts.sort_by(|a, b| a.gap.total_cmp(&b.gap));
    let best = starts[0].gap;
    starts.truncate(STARTS);
    starts.retain(|start| start.gap <= best + RIVAL);
    if plain.gap <= best + 2.0 * RIVAL
        && starts.iter().all(|start| !start.reading.habits.is_empty())
    {
        starts.push(plain);
    }
    starts
}

#[test]
fn the_rungs_give_a_plane_exactly_between_them_and_beyond() {
    let height = |Place(x, y): Place| 3.0 * x - 2.0 * y + 1.0;
    for place in [Place(-0.25, 1.5), Place(0.1, 2.1), Place(-1.0, 0.9), Place(0.0, 2.0)] {
        let corners = place.corners(Place(-0.1, 1.9));
        let total: f64 = corners.iter().map(|&(corner, weight)| weight * height(corner)).sum();
        assert!((total - height(place)).abs() < 1e-12, "{place:?}");
    }
}
