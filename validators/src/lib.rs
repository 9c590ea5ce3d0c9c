//! Classifies a file, validates its syntax and proposes repairs, with no I/O.
