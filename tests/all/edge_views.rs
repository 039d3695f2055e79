//! Views that see through things.
