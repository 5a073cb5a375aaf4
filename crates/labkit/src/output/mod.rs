//! What a command leaves behind: its folder, its files, and its words on the terminal.

pub(crate) mod files;
pub mod folder;
pub(crate) mod report;
pub mod summary;
pub mod text;
