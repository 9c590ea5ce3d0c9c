(abstract_class_declaration name: (_) @name) @definition
(interface_declaration name: (_) @name) @definition
(type_alias_declaration name: (_) @name) @definition
(enum_declaration name: (_) @name) @definition
(function_signature name: (_) @name) @definition
(public_field_definition name: (_) @name) @definition
(method_signature ["get" "set"]? @qualifier name: (_) @name) @definition
(abstract_method_signature ["get" "set"]? @qualifier name: (_) @name) @definition
(interface_body (property_signature name: (_) @name) @definition)
(internal_module name: (_) @name) @namespace
(module name: (_) @name) @namespace

(template_literal_type) @verbatim
(ambient_declaration "declare" @export)
