import type { CatalogSql } from '../engine.ts';

/** The name of the table `c` in the schema `n`, with the schema only where a query needs it. */
export const TABLE_NAME = `case when pg_table_is_visible(c.oid) then c.relname::text
  else n.nspname || '.' || c.relname end`;

const TABLES = `select c.oid, c.relkind, ${TABLE_NAME} as table_name, n.nspname || '.' || c.relname as full_name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
    and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
    and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')`;

export const catalog: CatalogSql = {
  tables: `select table_name, case when relkind in ('v', 'm') then 'view' else 'table' end as kind,
      obj_description(oid, 'pg_class') as remark, full_name
    from (${TABLES}) t`,
  columns: `select table_name, attnum as place, attname as name, format_type(atttypid, atttypmod) as type,
      not attnotnull as is_nullable, attnum = any(k.conkey) as is_key,
      pg_get_expr(adbin, adrelid) as default_value, col_description(t.oid, attnum) as remark
    from (${TABLES}) t
      join pg_attribute on attrelid = t.oid and attnum > 0 and not attisdropped
      left join pg_attrdef on adrelid = t.oid and adnum = attnum
      left join pg_constraint k on k.conrelid = t.oid and k.contype = 'p'
    where has_column_privilege(t.oid, attnum, 'select')`,
  foreignKeys: `select t.table_name, conname as key_name, place, own.attname as name,
      target.table_name as target_table, other.attname as target_name
    from (${TABLES}) t
      join pg_constraint on conrelid = t.oid and contype = 'f'
      join (${TABLES}) target on target.oid = confrelid
      cross join unnest(conkey, confkey) with ordinality as pair(own_number, other_number, place)
      join pg_attribute own on own.attrelid = conrelid and own.attnum = own_number
      join pg_attribute other on other.attrelid = confrelid and other.attnum = other_number`,
  indexes: `select table_name, i.relname as key_name, place, pg_get_indexdef(indexrelid, place, true) as name,
      indisunique as is_unique
    from (${TABLES}) t
      join pg_index on indrelid = t.oid
      join pg_class i on i.oid = indexrelid
      cross join generate_series(1, indnkeyatts) as place`,
};
