(function_definition name: (_) @name) @definition
(class_definition name: (_) @name) @namespace
(expression_statement (assignment left: (identifier) @name right: (assignment left: (_) @companion)?)) @variable
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @definition

(string) @verbatim
(block . (expression_statement . (string) @prose .))

((comment) @notice (#match? @notice "^#(!| -\\*-)"))
(comment) @comment
(decorator) @decorator
