import journal from './meta/_journal.json';
import m0000 from './0000_tables.sql';
import m0001 from './0001_keyword-index.sql';
import m0002 from './0002_cost.sql';
import m0003 from './0003_client-rules.sql';
import m0004 from './0004_standing-profile.sql';
import m0005 from './0005_changes.sql';
import m0006 from './0006_guests-and-idempotency.sql';
import m0007 from './0007_deletion-indexes.sql';

  export default {
    journal,
    migrations: {
      m0000,
m0001,
m0002,
m0003,
m0004,
m0005,
m0006,
m0007
    }
  }
  