//! The toolbar, the inspector and the advice in Problems.
