//! A baseline JPEG decoder that decodes only a region.
