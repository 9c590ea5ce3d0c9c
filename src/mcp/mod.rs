//! The MCP server, on standard input and output.
//!
//! Invariant: calls run one at a time, in the order in which they came. One that has begun
//! finishes, whether it is cancelled or its client leaves; one that is cancelled first never begins.

mod calls;
mod message;
mod tools;
mod transport;

use std::io;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;

use crate::{Error, Result, Workspace};
use calls::Caller;
pub use tools::Tool;
use transport::Stdio;

struct Server {
    /// Its lock is the queue of calls.
    caller: Arc<Mutex<Caller>>,
    tools: Vec<Tool>,
    /// The project checks that a request may name, if it may name any.
    checks: Option<Vec<String>>,
}

/// Serves `tools` until standard input ends. Project checks run commands, so a request may name
/// them only if `allow_checks`.
pub fn serve(workspace: Workspace, tools: &[Tool], allow_checks: bool) -> Result<()> {
    crate::parallel::widen_heap();
    let workspace = workspace.through("mcp").for_agent(allow_checks);
    let checks = allow_checks.then(|| workspace.check_names());
    let caller = Arc::new(Mutex::new(Caller::new(workspace)));
    let tools = Tool::ALL.into_iter().filter(|tool| tools.contains(tool)).collect();
    let server = Server { caller: Arc::clone(&caller), tools, checks };
    let session = async {
        match server.serve(Stdio::open(caller)?).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    runtime.and_then(|runtime| runtime.block_on(session)).map_err(Error::io("serve", "MCP"))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("editgate", env!("CARGO_PKG_VERSION")));
        if self.tools.contains(&Tool::Edit) { info.with_instructions(tools::INSTRUCTIONS) } else { info }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools.iter().map(|tool| tool.definition(self.checks.as_deref()));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = request.name.parse().ok().filter(|tool| self.tools.contains(tool));
        let tool = tool.ok_or_else(|| {
            let served: Vec<_> = self.tools.iter().map(Tool::to_string).collect();
            let message = format!("no tool `{:.60}`; use {}", request.name, served.join(", "));
            ErrorData::invalid_params(message, None)
        })?;
        let arguments = request.arguments.unwrap_or_default();
        let mut caller = Arc::clone(&self.caller).lock_owned().await;
        if context.ct.is_cancelled() {
            return Err(ErrorData::invalid_request("the call was cancelled", None));
        }
        // An edit is over in less time than it takes to hand it to another thread and back. What
        // may take seconds goes there, so that pings and cancellations are still heard.
        let may_be_slow = tool == Tool::Check
            || self.checks.is_some() && ["checks", "retry"].iter().any(|name| arguments.contains_key(*name));
        let reply = if may_be_slow {
            let call = tokio::task::spawn_blocking(move || caller.call(tool, arguments));
            call.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
        } else {
            caller.call(tool, arguments)
        };
        let content = vec![ContentBlock::text(reply.text)];
        let result = if reply.success { CallToolResult::success } else { CallToolResult::error };
        Ok(result(content).into())
    }
}
