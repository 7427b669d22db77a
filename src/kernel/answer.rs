//! An agent's answer, once it has been checked.

/// The faults go back to the agent, which gets one turn to mend them.
pub type Checked<T> = Result<T, Vec<String>>;

pub fn unless_any<T>(faults: Vec<String>, answer: T) -> Checked<T> {
    if faults.is_empty() { Ok(answer) } else { Err(faults) }
}
