//! One line of input as a message.
//!
//! Invariant: a request whose id can be made out is answered under that very id, however broken or
//! long the rest is, so no client waits for ever. A call's arguments are parsed once and never copied.

use std::fmt;
use std::io::{self, BufRead, Read};

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

/// Starts a string id that stands in for a number which the SDK cannot hold.
const STAND_IN: &str = "\0number ";

pub enum Line {
    Message(Box<ClientJsonRpcMessage>),
    /// The error to answer with.
    Fault(Value),
    /// Nothing to act on, and nobody to answer.
    Noise,
}

/// The next line, or nothing at the end of the input. No more than `limit` bytes of it are held.
pub fn read(input: &mut impl BufRead, limit: usize) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    if input.by_ref().take(limit as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() < limit || line.ends_with(b"\n") {
        return Ok(Some(parse(line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line))));
    }
    let id = find_id(io::BufReader::new(line.chain(RestOfLine(input))));
    input.skip_until(b'\n')?;
    let message = format!("the message is over the limit of {} MiB; split the batch", limit >> 20);
    Ok(Some(id.map_or(Line::Noise, |id| fault(Some(id), ErrorData::invalid_request(message, None)))))
}

fn parse(line: &[u8]) -> Line {
    let mut message: Value = match serde_json::from_slice(line) {
        Ok(message) => message,
        // Without an id there is no answer: a peer that echoes one would never stop.
        Err(error) => {
            let error = ErrorData::parse_error(format!("the message is not valid JSON: {error}"), None);
            return find_id(line).map_or(Line::Noise, |id| fault(Some(id), error));
        }
    };
    let id = message.get("id").cloned();
    let is_notification = id.is_none() && message.get("method").is_some_and(Value::is_string);
    // This server asks nothing, so no response is awaited.
    if message.get("method").is_none() && message.get("result").or(message.get("error")).is_some() {
        return Line::Noise;
    }
    for place in ["/id", "/params/requestId"] {
        message.pointer_mut(place).into_iter().for_each(stand_in);
    }
    // The SDK's types would copy the arguments once for each kind of message that they try.
    let is_call = message.get("method").is_some_and(|method| method == "tools/call");
    let arguments = message.pointer_mut("/params/arguments").and_then(Value::as_object_mut);
    let arguments = arguments.filter(|_| is_call).map(std::mem::take);
    match serde_json::from_value(message) {
        Ok(JsonRpcMessage::Request(mut request)) => {
            if let ClientRequest::CallToolRequest(call) = &mut request.request {
                call.params.arguments = arguments;
            }
            Line::Message(Box::new(JsonRpcMessage::Request(request)))
        }
        Ok(notification) if is_notification => Line::Message(Box::new(notification)),
        _ if is_notification => Line::Noise,
        _ => fault(id, ErrorData::invalid_request("it is not one JSON-RPC 2.0 request", None)),
    }
}

fn fault(id: Option<Value>, error: ErrorData) -> Line {
    let mut reply = json!({ "jsonrpc": "2.0", "error": error });
    if let Some(id) = id.filter(|id| id.is_string() || id.is_number()) {
        reply["id"] = id;
    }
    Line::Fault(reply)
}

fn stand_in(id: &mut Value) {
    if id.is_number() && !id.is_i64() {
        *id = format!("{STAND_IN}{id}").into();
    }
}

/// The number that `id` stands in for, if it does.
pub fn original(id: &RequestId) -> Option<Value> {
    let RequestId::String(id) = id else { return None };
    id.strip_prefix(STAND_IN)?.parse().ok().map(Value::Number)
}

/// The id of a message that cannot be parsed or held. Skipping a value asks less of it than
/// parsing does: it may be deep, or hold half of a surrogate pair.
fn find_id(message: impl Read) -> Option<Value> {
    struct Id<'a>(&'a mut Option<Value>);

    impl<'de> Visitor<'de> for Id<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(name) = fields.next_key::<String>()? {
                if name == "id" {
                    *self.0 = Some(fields.next_value()?);
                    break;
                }
                fields.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_reader(message).deserialize_map(Id(&mut id));
    id
}

/// Reads up to the next newline, and leaves that unread.
struct RestOfLine<'a, R>(&'a mut R);

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.0.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let count = memchr::memchr(b'\n', available).unwrap_or(available.len());
        buffer[..count].copy_from_slice(&available[..count]);
        self.0.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_over_the_limit_is_answered_and_the_next_is_read() {
        let long = json!({ "method": "tools/call", "params": "x".repeat(20_000), "id": 7 });
        let text = format!("{long}\n{}\n", json!({ "jsonrpc": "2.0", "id": 8, "method": "ping" }));
        let mut input = text.as_bytes();
        let mut next = || read(&mut input, 100).unwrap();
        assert!(matches!(next(), Some(Line::Fault(reply)) if reply["id"] == 7));
        assert!(matches!(next(), Some(Line::Message(_))));
        assert!(next().is_none());
    }
}
