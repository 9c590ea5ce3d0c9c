//! An objection, in the words and the JSON that each host reads.

use serde_json::json;

use super::Host;
use super::event::Event;
use crate::text::excerpt::clip;

/// Within what every host passes on whole.
const FAILURE_BYTES: usize = 4000;

/// `registered` is the host whose settings name the hook. `breaks` says that a file would not
/// parse, and not only that one is protected.
pub fn objection(registered: Host, event: &Event, failures: &str, breaks: bool) -> String {
    let failures = clip(failures.trim_end().as_bytes(), FAILURE_BYTES);
    let text = match (event.is_after, breaks) {
        (true, _) => {
            format!("editgate: that edit was written, and left errors. Mend them next:\n{failures}")
        }
        (false, false) => {
            format!("editgate blocked this edit, and nothing was written:\n{failures}")
        }
        (false, true) => format!(
            "editgate blocked this edit, and nothing was written. It would add these errors, at \
             these lines of the result:\n{failures}\nCorrect it and send it again. If the change \
             must pass through a broken state, send it as one edit, or as one batch to editgate's \
             `edit` tool."
        ),
    };
    let shape = |host| match (host, event.is_after) {
        (Host::Claude | Host::Codex, false) => json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": text,
        } }),
        (Host::Claude | Host::Codex, true) => json!({ "hookSpecificOutput": {
            "hookEventName": "PostToolUse",
            "additionalContext": text,
        } }),
        (Host::Gemini, false) => json!({ "decision": "deny", "reason": text }),
        (Host::Gemini, true) => json!({ "hookSpecificOutput": {
            "hookEventName": "AfterTool",
            "additionalContext": text,
        } }),
        (Host::Cursor, false) => json!({
            "permission": "deny",
            "agent_message": text,
            "user_message": format!("editgate blocked an edit: {}", failures.lines().next().unwrap_or_default()),
        }),
        (Host::Cursor, true) => json!({ "additional_context": text }),
    };
    // A hook that Cursor borrows from Claude's settings may be read in either shape.
    let mut reply = shape(event.host);
    if let Some((reply, other)) = reply.as_object_mut().zip(shape(registered).as_object_mut()) {
        reply.append(other);
    }
    reply.to_string()
}
