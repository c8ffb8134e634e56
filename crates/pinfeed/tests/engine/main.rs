//! The engine's seams and limits, through the public API.

mod blocks;
