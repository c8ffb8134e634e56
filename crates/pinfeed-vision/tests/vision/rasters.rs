//! Pictures as arrays of their own element type and channels.
