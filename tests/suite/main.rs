//! The one integration-test binary. `tests/run` runs all of it; `cargo test` leaves out the
//! tests marked `ignore`, which need the outside tools that `tests/run` installs.

mod conversations;
mod docs;
mod e2e;
mod formats;
mod fuzz;
mod layout;
mod limits;
mod simulation;
mod support;
mod tools;
