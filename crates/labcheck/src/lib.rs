//! Is a learning curve right, and if not, which mistake gives it?
//!
//! A recipe is everything that decides a run. Habits and mistakes are small edits to a recipe
//! (`edits.rs`). We replay recipes, and measure how well a curve fits each (`fit.rs`). A few steps
//! lead from those fits to a verdict (`steps.rs`). The rule throughout is to say only what the
//! curve shows: a mistake is named if its replay fits closely, and no right run does.

mod averages;
mod case;
mod conventions;
mod edits;
mod exercise;
mod fit;
mod fitting;
mod formula;
mod gap;
mod judgement;
mod ladder;
mod levels;
mod naming;
mod observed;
mod recipe;
mod replays;
mod search;
mod steps;
mod suspects;
mod symptoms;
mod wording;

pub use edits::{Habit, Mistake};
pub use exercise::Exercise;
pub use judgement::{Judgement, Settings, Submission, Verdict};
pub use steps::Checker;
pub use symptoms::Symptom;
