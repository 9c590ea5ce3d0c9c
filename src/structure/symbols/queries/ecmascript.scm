; What JavaScript and TypeScript have in common.

(function_declaration name: (_) @name) @definition
(generator_function_declaration name: (_) @name) @definition
(class_declaration name: (_) @name) @definition
(method_definition ["get" "set"]? @qualifier name: (_) @name) @definition
(export_statement "default" @name value: (_) @definition)

; A variable is a symbol at the top of a module, and anywhere if it holds a function or a class.
(lexical_declaration (variable_declarator name: (identifier) @name) @part) @variable
(variable_declaration (variable_declarator name: (identifier) @name) @part) @variable
(variable_declarator value: [(arrow_function) (function_expression) (generator_function) (class)]) @callable

(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition
(expression_statement
  (assignment_expression
    left: (member_expression) @name
    right: [(arrow_function) (function_expression) (generator_function) (class) (object)])) @definition

[(string) (template_string)] @verbatim

((comment) @doc (#match? @doc "^/\\*\\*"))
((comment) @notice (#match? @notice "^(///|/\\*!)"))
(comment) @comment
(decorator) @decorator
(export_statement ["export" "default"] @export)
