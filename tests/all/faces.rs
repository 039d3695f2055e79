//! Selecting, painting and aligning faces.
