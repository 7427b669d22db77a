//! Discord's error answers.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

#[derive(Debug)]
pub(super) struct Refusal {
    status: u16,
    code: u32,
    message: &'static str,
    /// What the bot did wrong, if no state of the world could excuse the request.
    pub violation: Option<String>,
}

impl Refusal {
    pub const UNAUTHORIZED: Self = Self::new(401, 0, "401: Unauthorized");
    pub const NOT_FOUND: Self = Self::new(404, 0, "404: Not Found");
    pub const UNKNOWN_CHANNEL: Self = Self::new(404, 10003, "Unknown Channel");
    pub const UNKNOWN_GUILD: Self = Self::new(404, 10004, "Unknown Guild");
    pub const UNKNOWN_MESSAGE: Self = Self::new(404, 10008, "Unknown Message");
    pub const UNKNOWN_WEBHOOK: Self = Self::new(404, 10015, "Unknown Webhook");
    pub const UNKNOWN_INTERACTION: Self = Self::new(404, 10062, "Unknown interaction");
    pub const TOO_MANY_PINS: Self = Self::new(400, 30003, "Maximum number of pins reached (250)");
    pub const TOO_LARGE: Self = Self::new(413, 40005, "Request entity too large");
    pub const ACKNOWLEDGED: Self =
        Self::new(400, 40060, "Interaction has already been acknowledged.");
    pub const MISSING_ACCESS: Self = Self::new(403, 50001, "Missing Access");
    pub const NOT_THE_AUTHOR: Self =
        Self::new(403, 50005, "Cannot edit a message authored by another user");
    pub const EMPTY_MESSAGE: Self = Self::new(400, 50006, "Cannot send an empty message");
    pub const MISSING_PERMISSIONS: Self = Self::new(403, 50013, "Missing Permissions");
    pub const SYSTEM_MESSAGE: Self =
        Self::new(400, 50021, "Cannot execute action on a system message");
    pub const WRONG_CHANNEL_TYPE: Self =
        Self::new(400, 50024, "Cannot execute action on this channel type");
    pub const EXPIRED_TOKEN: Self = Self::new(401, 50027, "Invalid Webhook Token");
    pub const INVALID_FORM: Self = Self::new(400, 50035, "Invalid Form Body");
    pub const ARCHIVED: Self = Self::new(400, 50083, "Thread is archived");
    pub const INVALID_JSON: Self = Self::new(400, 50109, "The request body contains invalid JSON.");
    pub const REPLY_NEEDS_HISTORY: Self =
        Self::new(403, 160002, "Cannot reply without permission to read message history");
    pub const THREAD_EXISTS: Self =
        Self::new(400, 160004, "A thread has already been created for this message");
    pub const LOCKED: Self = Self::new(403, 160005, "Thread is locked");

    pub const fn new(status: u16, code: u32, message: &'static str) -> Self {
        Self { status, code, message, violation: None }
    }

    /// Marks this as the bot's own mistake.
    pub fn because(self, mistake: impl ToString) -> Self {
        Self { violation: Some(mistake.to_string()), ..self }
    }
}

/// Refuses a request's form unless `rule` holds.
pub(super) fn require(holds: bool, rule: impl ToString) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::INVALID_FORM.because(rule)) }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut body = json!({ "code": self.code, "message": self.message });
        if let Some(mistake) = self.violation {
            body["errors"] = json!({ "_errors": [{ "code": "INVALID", "message": mistake }] });
        }
        (StatusCode::from_u16(self.status).expect("an HTTP status"), Json(body)).into_response()
    }
}
