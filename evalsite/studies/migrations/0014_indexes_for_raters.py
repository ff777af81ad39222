from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("raters", "0003_projects"),
        ("studies", "0013_made_from"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="participation",
            index=models.Index(fields=["study", "reserved_until_task"], name="holders"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("filled", False)),
                fields=["study", "lap", "position"],
                name="open_seats",
            ),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("holder__isnull", False)),
                fields=["holder", "task"],
                name="held_slots",
            ),
        ),
    ]
