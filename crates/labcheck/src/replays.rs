//! The runs of recipes. Each is run once, and a whole class shares it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use linmodels::{Error, History, Precision};
use rayon::prelude::*;

use crate::exercise::Exercise;
use crate::recipe::Recipe;

pub struct Replays<'a> {
    pub exercise: Exercise<'a>,
    /// By recipe: how many epochs were asked for, and the curves.
    done: Mutex<HashMap<String, (usize, Arc<History>)>>,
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
        if let Some((_, history)) = self.done().get(&key).filter(|(done, _)| *done >= epochs) {
            return Ok(history.clone());
        }
        let mut recipe = recipe.lasting(epochs);
        let mut history = self.exercise.run(recipe)?;
        if history.diverged_at.is_some() {
            // How fast a run blows up tells one mistake from another, and float32 overflows too soon.
            recipe.sgd.precision = Precision::Double;
            history = self.exercise.run(recipe)?;
        }
        let history = Arc::new(history);
        self.done().insert(key, (epochs, history.clone()));
        Ok(history)
    }

    fn done(&self) -> MutexGuard<'_, HashMap<String, (usize, Arc<History>)>> {
        self.done.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
