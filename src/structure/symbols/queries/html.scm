(_
  [(start_tag (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))
   (self_closing_tag (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))]
  (#any-of? @_id "id" "ID" "Id")) @element

; The grammar lets a void element run on over the text that follows it.
((start_tag (tag_name) @_tag) @void
  (#match? @_tag "(?i)^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$"))

[(attribute_value) (script_element)] @verbatim
((element (start_tag (tag_name) @_tag)) @verbatim (#match? @_tag "(?i)^(pre|textarea)$"))

(comment) @comment

; Where an element with no end tag ends is only the grammar's guess.
[(element [(end_tag) (self_closing_tag)]) (script_element) (style_element)] @closed
