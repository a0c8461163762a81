import type { CatalogSql } from '../engine.ts';

// Each column has an alias because MySQL 8 would name it in capitals.
export const catalog: CatalogSql = {
  tables: `select table_name as table_name, if(table_type = 'VIEW', 'view', 'table') as kind,
      if(table_type = 'VIEW', null, table_comment) as remark, concat(table_schema, '.', table_name) as full_name
    from information_schema.tables where table_schema = database()`,
  columns: `select table_name as table_name, ordinal_position as place, column_name as name, column_type as type,
      is_nullable = 'YES' as is_nullable, column_key = 'PRI' as is_key,
      nullif(column_default, 'NULL') as default_value, column_comment as remark
    from information_schema.columns where table_schema = database()`,
  foreignKeys: `select table_name as table_name, constraint_name as key_name, ordinal_position as place,
      column_name as name, referenced_table_name as target_table, referenced_column_name as target_name
    from information_schema.key_column_usage
    where table_schema = database() and referenced_table_schema = database()`,
  indexes: `select table_name as table_name, index_name as key_name, seq_in_index as place, column_name as name,
      non_unique = 0 as is_unique
    from information_schema.statistics where table_schema = database()`,
};
