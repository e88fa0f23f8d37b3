<article>
  <title>Keeping copies</title>
  <section>
    <title>Schedule</title>
    <para>Laptops are copied to Strongroom every Wednesday. Servers are copied nightly.</para>
    <para>Each snapshot is kept for 60 days.</para>
  </section>
  <section>
    <title>Restoring</title>
    <para>Only the duty engineer may open Strongroom directly.</para>
    <para>Everyone else raises a ticket.</para>
  </section>
</article>
