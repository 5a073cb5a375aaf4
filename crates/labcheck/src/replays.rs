//! The runs of recipes. Each epoch is run once, and a whole class shares it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use linmodels::{Error, History, Precision};
use rayon::prelude::*;

use crate::exercise::{Exercise, Replay};
use crate::recipe::Recipe;

pub struct Replays<'a> {
    pub exercise: Exercise<'a>,
    /// Each recipe, as far as it has been run.
    done: Mutex<HashMap<String, Arc<Replay>>>,
}

impl<'a> Replays<'a> {
    pub fn new(exercise: Exercise<'a>) -> Self {
        Self { exercise, done: Mutex::default() }
    }

    /// The curves of each recipe over at least so many epochs, or until they overflow.
    pub fn of_each(&self, recipes: &[Recipe], epochs: usize) -> Result<Vec<Arc<History>>, Error> {
        recipes.par_iter().with_max_len(1).map(|&recipe| self.of(recipe, epochs)).collect()
    }

    pub fn of(&self, recipe: Recipe, epochs: usize) -> Result<Arc<History>, Error> {
        let key = format!("{:?}", recipe.lasting(1));
        let earlier = self.done().get(&key).cloned().unwrap_or_default();
        if earlier.history.steps() >= epochs || earlier.history.diverged_at.is_some() {
            return Ok(earlier.history.clone());
        }
        let mut recipe = recipe.lasting(epochs);
        let mut replay = self.exercise.run(recipe, &earlier)?;
        if replay.history.diverged_at.is_some() {
            // How fast a run blows up tells one mistake from another, and float32 overflows too soon.
            recipe.sgd.precision = Precision::Double;
            replay = self.exercise.run(recipe, &Replay::default())?;
        }
        let history = replay.history.clone();
        self.done().insert(key, Arc::new(replay));
        Ok(history)
    }

    fn done(&self) -> MutexGuard<'_, HashMap<String, Arc<Replay>>> {
        self.done.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn a_run_that_is_continued_is_the_run_made_at_once() {
    use crate::edits::{MISTAKES, with_habits};
    use linmodels::{Logistic, Problem, Samples, Sgd};

    let pixels: Vec<_> = (0..90 * 16u32).map(|at| (at * at % 251) as u8).collect();
    let samples =
        Samples::new(&pixels, (4, 4), (0..90).map(|row| row % 3 % 2).collect(), 2).unwrap();
    let problem = Problem::new(&samples, &samples, &Logistic);
    let new =
        || Replays::new(Exercise { problem: problem.clone(), loss: &Logistic, labels: (3.0, 8.0) });

    let right = Recipe::new(Sgd::new(0.1, 0.8, 7, 9), 0.0, true);
    let mut recipes = Vec::from(with_habits(right).map(|habit| habit.0));
    recipes.extend(MISTAKES.iter().flat_map(|mistake| mistake.made_in(right, &new().exercise)));
    for recipe in recipes {
        let (at_once, replays) = (new().of(recipe, 9).unwrap(), new());
        let [.., continued] = [2, 5, 9].map(|epochs| replays.of(recipe, epochs).unwrap());
        for (&key, points) in &at_once.series {
            assert_eq!((points.len(), continued.get(key).len()), (9, 9));
            for (a, b) in points.iter().zip(continued.get(key)) {
                assert!(a.0 == b.0 && (a.1 - b.1).abs() <= 1e-5 * a.1.abs(), "{recipe:?} {key:?}");
            }
        }
    }
}
