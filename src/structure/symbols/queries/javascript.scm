(field_definition property: (_) @name) @definition
