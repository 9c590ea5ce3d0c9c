(function_item name: (_) @name) @definition
(function_signature_item name: (_) @name) @definition
(struct_item name: (_) @name) @definition
(enum_item name: (_) @name) @definition
(enum_variant name: (_) @name) @definition
(field_declaration name: (_) @name) @definition
(union_item name: (_) @name) @definition
(trait_item name: (_) @name) @definition
(type_item name: (_) @name) @definition
(associated_type name: (_) @name) @definition
(const_item name: (_) @name) @definition
(static_item name: (_) @name) @definition
(macro_definition name: (_) @name) @definition
(mod_item name: (_) @name) @definition
(impl_item trait: (_)? @trait type: (_) @name) @implementation

[(string_literal) (raw_string_literal)] @verbatim

[(line_comment (outer_doc_comment_marker)) (block_comment (outer_doc_comment_marker))] @doc
[(line_comment (inner_doc_comment_marker)) (block_comment (inner_doc_comment_marker))] @notice
[(line_comment) (block_comment)] @comment
(attribute_item) @decorator
