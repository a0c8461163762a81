import type { CatalogSql } from '../engine.ts';

const TABLES = `select name, type from pragma_table_list
  where schema = 'main' and type <> 'shadow' and name not like 'sqlite\\_%' escape '\\'`;

export const catalog: CatalogSql = {
  tables: `select name as table_name, iif(type = 'view', 'view', 'table') as kind, null as remark,
      'main.' || name as full_name
    from (${TABLES})`,
  columns: `select t.name as table_name, c.cid as place, c.name, c.type,
      not (c."notnull" or (c.pk and upper(c.type) = 'INTEGER')) as is_nullable, c.pk as is_key,
      c.dflt_value as default_value, null as remark
    from (${TABLES}) t, pragma_table_xinfo(t.name) c where c.hidden <> 1`,
  foreignKeys: `select t.name as table_name, k.id as key_name, k.seq as place, k."from" as name,
      k."table" as target_table,
      coalesce(k."to", (select name from pragma_table_info(k."table") where pk = k.seq + 1)) as target_name
    from (${TABLES}) t, pragma_foreign_key_list(t.name) k`,
  indexes: `select t.name as table_name, i.name as key_name, c.seqno as place, c.name, i."unique" as is_unique
    from (${TABLES}) t, pragma_index_list(t.name) i, pragma_index_info(i.name) c`,
};
