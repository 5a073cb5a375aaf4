//! A lab, and its way from the command line to an exit status.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use linmodels::{Instructions, Loss, Schedule, Sgd};

use crate::flags::Flags;
use crate::output::text::one_line;
use crate::run::Run;
use crate::{check, session};

/// One exercise.
pub struct Lab {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) handout: Vec<Run>,
    /// The settings that flags change.
    pub(crate) defaults: Sgd,
    pub(crate) features: Features,
    pub(crate) draws_losses: bool,
}

/// What a lab's classifiers see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Features {
    /// pixel / 255, and a bias.
    Book,
    /// Each pixel scaled by its range in the training set, and no bias.
    MinMaxWithoutBias,
}

impl Lab {
    /// A lab that runs `handout` unless flags ask for other runs. Those take the loss of its first
    /// run, and any settings that they leave out.
    ///
    /// # Panics
    /// If the handout does not begin with an SGD run.
    pub fn new(name: &'static str, about: &'static str, handout: Vec<Run>) -> Self {
        let defaults = handout.first().and_then(|run| run.sgd).expect("a handout begins with SGD");
        Self { name, about, handout, defaults, features: Features::Book, draws_losses: false }
    }

    /// Lets flags start from these settings, in place of the first run's.
    pub fn defaults(self, defaults: Sgd) -> Self {
        Self { defaults, ..self }
    }

    /// Uses other features than [`Features::Book`].
    pub fn features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Also draws the handout's two-class losses against the margin, as `losses.png`.
    pub fn draw_losses(self) -> Self {
        Self { draws_losses: true, ..self }
    }

    /// Does what the command line asks.
    pub fn main(self) -> ExitCode {
        exit_code(|| {
            let flags = Flags::parse_for(&self)?;
            if flags.check.is_empty() {
                session::run(&self, &flags)
            } else {
                check::run(&self, &flags)
            }
        })
    }

    pub(crate) fn loss(&self) -> &'static dyn Loss {
        self.handout[0].loss
    }

    /// Whether it studies SGD itself, by iterations, where the book's labs go by epochs.
    pub(crate) fn is_study(&self) -> bool {
        matches!(self.defaults.schedule, Schedule::Iterations { .. })
    }
}

/// Runs a command. The status is 0 if it returns `true`, 1 for `false` (a negative result), and 2
/// for an error (bad usage or input), which is printed.
pub fn exit_code(command: impl FnOnce() -> Result<bool>) -> ExitCode {
    match Instructions::requested().map_err(anyhow::Error::msg).and_then(|_| command()) {
        Ok(success) => ExitCode::from(u8::from(!success)),
        Err(error) => {
            // With standard error closed there is nobody left to tell.
            let _ = io::Write::write_all(
                &mut io::stderr(),
                format!("error: {}\n", one_line(&format!("{error:#}"))).as_bytes(),
            );
            ExitCode::from(2)
        }
    }
}
