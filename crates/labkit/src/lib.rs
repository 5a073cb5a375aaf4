//! What every lab shares. A lab states its handout as a list of [`Run`]s, and [`Lab::main`] supplies
//! the flags, the data, the training, the tables and pictures, and `--check`.

mod check;
pub mod curve_file;
mod data;
mod execute;
mod flags;
mod lab;
pub mod model_file;
pub mod output;
mod plan;
pub mod plot;
mod published;
mod run;
mod session;

pub use data::{DataFlags, pack};
pub use lab::{Features, Lab, exit_code};
pub use run::Run;
